//! The topics of documents, with nothing learned.

use rayon::prelude::*;

use super::Summary;
use crate::constants::MIN_LABEL_SHARE;
use crate::corpus::Bag;
use crate::model::Kernel;
use crate::{Document, Error};

impl Summary {
    /// For each document, the ids of its topics and their shares, largest first. Shares under 1%
    /// are left out, and the rest add up to 1. A document with no known word has no topic.
    ///
    /// # Errors
    /// If a document has too many words.
    pub fn label(&self, documents: &[Document]) -> Result<Vec<Vec<(u64, f64)>>, Error> {
        let label = |kernel: &mut Kernel, &document| self.label_one(kernel, document);
        documents
            .par_iter()
            .map_init(Kernel::default, label)
            .collect()
    }

    fn label_one(&self, kernel: &mut Kernel, document: Document) -> Result<Vec<(u64, f64)>, Error> {
        let (mut bag, mut words) = (Bag::default(), vec![0.0; self.model.topics.len()]);
        let mut infer = |bag: &mut Bag| {
            let Some(passage) = bag.take() else { return };
            for (topic, more) in kernel.infer(&self.model, &self.predictive, &passage) {
                words[topic] += f64::from(more);
            }
        };
        document.for_each_word(|word| {
            if self
                .model
                .vocabulary
                .find(word)
                .is_some_and(|slot| bag.push(slot))
            {
                infer(&mut bag);
            }
        })?;
        infer(&mut bag);

        let mut shares: Vec<f64> = self
            .listing
            .topics
            .iter()
            .map(|&topic| words[topic])
            .collect();
        if shares.iter().all(|&share| share == 0.0) {
            shares = self.listing.spread(|topic| words[topic]);
        }
        let most = shares.iter().copied().fold(0.0, f64::max);
        let least = most.min(MIN_LABEL_SHARE * shares.iter().sum::<f64>());
        let labels = self.topics.iter().map(|topic| topic.id).zip(shares);
        let mut labels: Vec<_> = labels
            .filter(|&(_, share)| share > 0.0 && share >= least)
            .collect();
        labels.sort_by(|a, b| b.1.total_cmp(&a.1));
        let total: f64 = labels.iter().map(|&(_, share)| share).sum();
        labels.iter_mut().for_each(|(_, share)| *share /= total);
        Ok(labels)
    }
}
