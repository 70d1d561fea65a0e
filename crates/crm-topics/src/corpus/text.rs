//! The words of a document.

use caseless::Caseless;
use unicode_normalization::UnicodeNormalization;
use unicode_segmentation::UnicodeSegmentation;

use super::MAX_PASSAGE_WORDS;
use crate::Error;

/// In raw text, anything longer is encoded data and no word of a language.
const MAX_WORD_CHARS: usize = 64;

/// One document, in any of the forms that people have them in.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Document<'a> {
    /// Raw text. It is cut at [Unicode's word boundaries](https://www.unicode.org/reports/tr29/),
    /// case folded and normalised to NFKC. A word has a letter, and at most 64 characters.
    Text(&'a str),
    /// Words with white space between them, each used as it is.
    Tokens(&'a str),
    /// Words, each used as it is.
    Words(&'a [&'a str]),
    /// Words and how often each occurs, as in a row of a sparse matrix.
    Counts(&'a [(&'a str, u32)]),
}

impl Document<'_> {
    /// Calls `visit` with each word.
    pub(crate) fn for_each_word(self, mut visit: impl FnMut(&str)) -> Result<(), Error> {
        match self {
            Self::Text(text) => words_of(text, visit),
            Self::Tokens(text) => text.split_whitespace().for_each(visit),
            Self::Words(words) => words.iter().for_each(|word| visit(word)),
            Self::Counts(counts) => deal(counts, visit)?,
        }
        Ok(())
    }
}

fn words_of(text: &str, mut visit: impl FnMut(&str)) {
    let mut folded = String::new();
    let mut fold = |word: &str| {
        folded.clear();
        if word.is_ascii() {
            folded.push_str(word);
            folded.make_ascii_lowercase();
        } else {
            // A soft hyphen only marks where a line may break, and word processors curl apostrophes.
            let plain = word.nfkd().filter(|&c| c != '\u{ad}');
            let plain = plain.map(|c| if c == '’' { '\'' } else { c });
            folded.extend(plain.default_case_fold().nfkc());
        }
        if folded.chars().any(char::is_alphabetic) && folded.chars().nth(MAX_WORD_CHARS).is_none() {
            visit(&folded);
        }
    };
    for run in text.split_whitespace() {
        // Most runs are one plain word, for which the rules are slow and needless.
        match run.bytes().all(|byte| byte.is_ascii_alphabetic()) {
            true => fold(run),
            false => run.unicode_words().for_each(&mut fold),
        }
    }
}

/// Deals the words out like cards, so that each passage is a fair sample of the counts.
fn deal(counts: &[(&str, u32)], mut visit: impl FnMut(&str)) -> Result<(), Error> {
    let mut total = 0u64;
    let running = counts.iter().map(|&(_, count)| {
        total += u64::from(count);
        total
    });
    let ends: Vec<u64> = running.collect();
    if total > u64::from(u32::MAX) {
        return Err(Error::TooManyWords(total));
    }
    let hands = total.div_ceil(MAX_PASSAGE_WORDS as u64);
    for place in (0..hands).flat_map(|hand| (hand..total).step_by(hands as usize)) {
        visit(counts[ends.partition_point(|&end| end <= place)].0);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(document: Document) -> String {
        let mut words = Vec::new();
        (document.for_each_word(|word| words.push(word.to_owned()))).unwrap();
        words.join(" ")
    }

    #[test]
    fn a_word_has_one_spelling() {
        for (text, expected) in [
            ("``Don't,'' she said. DON’T!", "don't she said don't"),
            ("Straße STRASSE", "strasse strasse"),
            ("ΟΔΟΣ οδος", "οδοσ οδοσ"),
            ("Cafe\u{301} CAFÉ", "café café"),
            ("Привет,\u{a0}МИР", "привет мир"),
            ("ﬁne hy\u{ad}phen", "fine hyphen"),
            ("हिन्दी भाषा", "हिन्दी भाषा"),
            ("16-year-old B2B $1,000.50", "year old b2b"),
        ] {
            assert_eq!(words(Document::Text(text)), expected);
        }
        assert_eq!(words(Document::Text(&"x".repeat(65))), "");
    }

    #[test]
    fn tokens_are_kept_as_they_are() {
        assert_eq!(words(Document::Tokens(" The\t42 a,b ")), "The 42 a,b");
    }

    #[test]
    fn counts_are_dealt_evenly_among_passages() {
        let dealt = words(Document::Counts(&[("a", 6144), ("b", 0), ("c", 2048)]));
        let dealt: Vec<_> = dealt.split(' ').collect();
        assert_eq!(dealt.len(), 2 * MAX_PASSAGE_WORDS);
        for passage in dealt.chunks(MAX_PASSAGE_WORDS) {
            assert_eq!(passage.iter().filter(|&&word| word == "c").count(), 1024);
        }
    }
}
