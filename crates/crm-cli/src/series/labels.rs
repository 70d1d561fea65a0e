//! Many short texts in one allocation.

/// A list of labels.
#[derive(Debug, Default)]
pub struct Labels {
    text: String,
    ends: Vec<usize>,
}

impl Labels {
    /// Adds `label`, if there is one.
    #[inline]
    pub fn extend(&mut self, label: Option<&str>) {
        if let Some(label) = label {
            self.text.push_str(label);
            self.ends.push(self.text.len());
        }
    }

    #[inline]
    pub fn get(&self, index: usize) -> Option<&str> {
        let end = *self.ends.get(index)?;
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        Some(&self.text[start..end])
    }
}
