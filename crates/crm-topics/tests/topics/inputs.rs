//! Corpora at the edges.

use crm_topics::{Document, Error, Passes, Summary, Topics};

use crate::planted::{ONCE, Planted};

fn fits(documents: &[&str]) -> [Summary; 2] {
    [ONCE, Passes::UntilSettled].map(|passes| {
        let mut corpus = Topics::new().corpus(passes);
        for text in documents {
            corpus.add(Document::Text(text)).unwrap();
        }
        corpus.finish(|| {}).unwrap().into_summary().unwrap()
    })
}

#[test]
fn documents_without_words_are_counted_and_have_no_topic() {
    for documents in [&[][..], &["", " ", "42 !"]] {
        for summary in fits(documents) {
            assert_eq!(summary.documents(), documents.len() as u64);
            assert!(summary.topics().is_empty() && summary.periods().is_empty());
            assert_eq!(summary.label(&[Document::Text("word")]).unwrap(), [[]]);
        }
    }
}

#[test]
fn one_document_or_copies_of_it_make_one_topic() {
    for (text, words) in [
        ("Rain, rain and sun", &["rain", "and", "sun"][..]),
        ("word", &["word"]),
    ] {
        for copies in [1, 300] {
            for summary in fits(&[vec![""], vec![text; copies]].concat()) {
                let [topic] = summary.topics() else {
                    panic!("{:?}", summary.topics())
                };
                assert_eq!((topic.share, topic.first_document), (1.0, 1));
                assert_eq!(topic.words, words);
            }
        }
    }
}

#[test]
fn one_huge_document_has_the_topics_of_its_parts() {
    let mut planted = Planted::new(4, 1000, 0.02, 18);
    let book: String = planted
        .draw(40, 10_000, 4, 0.1)
        .into_iter()
        .map(|chapter| chapter.text)
        .collect();
    for summary in fits(&[&book]) {
        assert_eq!(
            (summary.documents(), summary.words(), summary.topics().len()),
            (1, 400_000, 4)
        );
        assert!(planted.ids(&summary).iter().all(Option::is_some));
    }
}

#[test]
fn words_that_never_repeat_make_one_topic() {
    let line = |line| (0..100).map(|word| format!("w{line}x{word} ")).collect();
    let lines: Vec<String> = (0..2500).map(line).collect();
    for summary in fits(&Vec::from_iter(lines.iter().map(String::as_str))) {
        assert_eq!(summary.topics().len(), 1);
        assert!(summary.vocabulary().count() <= 100_000);
    }
}

#[test]
fn a_long_stream_of_one_word_documents_keeps_its_words() {
    let mut topics = Topics::new();
    for index in 0..200_000 {
        topics
            .learn(Document::Words(&[["yes", "no"][index % 2]]))
            .unwrap();
    }
    let summary = topics.into_summary().unwrap();
    assert!(summary.hyperparameters().document_concentration >= 1e-3);
    assert_eq!(summary.label(&[Document::Text("yes")]).unwrap()[0].len(), 1);
}

#[test]
fn counts_past_the_limit_are_refused_and_change_nothing() {
    let mut topics = Topics::new();
    let result = topics.learn(Document::Counts(&[("a", u32::MAX), ("b", 1)]));
    assert!(matches!(result, Err(Error::TooManyWords(0x1_0000_0000))));
    assert_eq!(topics.documents(), 0);
}
