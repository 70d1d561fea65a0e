//! Passages that wait in a temporary file for the next pass, with their assignments.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};

use bytemuck::Pod;

use super::Lineage;
use crate::corpus::Passage;
use crate::moves::Fate;

const BUFFER_BYTES: usize = 1 << 18;

/// The writing end. The file is made when it is first needed, and has no name.
#[derive(Debug, Default)]
pub struct Spool {
    file: Option<BufWriter<File>>,
    runs: u64,
    /// For each topic that has merged since, the key of the one that took its counts.
    heirs: HashMap<u64, u64>,
}

/// The reading end.
#[derive(Debug)]
pub struct Replay {
    file: Option<BufReader<File>>,
    runs: u64,
    heirs: HashMap<u64, u64>,
    /// The passages left in the current run, and the keys of its topics.
    left: u64,
    keys: Vec<u64>,
}

impl Spool {
    /// Adds a run of passages, whose topics are numbered as in `lineage`.
    pub fn write(&mut self, passages: &[Passage], lineage: &Lineage) -> io::Result<()> {
        if passages.is_empty() {
            return Ok(());
        }
        let out = match &mut self.file {
            Some(file) => file,
            none => none.insert(BufWriter::with_capacity(
                BUFFER_BYTES,
                tempfile::tempfile()?,
            )),
        };
        self.runs += 1;
        let keys: Vec<u64> = lineage.topics.iter().map(|topic| topic.key).collect();
        write_list(out, &keys)?;
        out.write_all(&(passages.len() as u64).to_ne_bytes())?;
        for passage in passages {
            let head: [u64; 3] = [passage.document, passage.serial, passage.length.into()];
            out.write_all(bytemuck::bytes_of(&head))?;
            out.write_all(bytemuck::bytes_of(&[
                passage.exposure,
                passage.ln_likelihood,
            ]))?;
            write_list(out, &passage.words)?;
            write_list(out, &passage.counts)?;
            write_list(out, &passage.assignments)?;
            write_list(out, &passage.usage)?;
        }
        Ok(())
    }

    /// Learns of merges, before `lineage` does.
    pub fn note(&mut self, fates: &[Fate], lineage: &Lineage) {
        for (topic, fate) in lineage.topics.iter().zip(fates) {
            if let Fate::Merges(into) = *fate {
                self.heirs.insert(topic.key, lineage.topics[into].key);
            }
        }
    }

    pub fn replay(self) -> io::Result<Replay> {
        let rewound = |file: BufWriter<File>| -> io::Result<_> {
            let mut file = file.into_inner().map_err(|error| error.into_error())?;
            file.rewind()?;
            Ok(BufReader::with_capacity(BUFFER_BYTES, file))
        };
        Ok(Replay {
            file: self.file.map(rewound).transpose()?,
            runs: self.runs,
            heirs: self.heirs,
            left: 0,
            keys: Vec::new(),
        })
    }
}

impl Replay {
    /// The next passages, up to about `size`, with their topics numbered as in `lineage`. `next` has
    /// the merges since the replay began.
    pub fn read(
        &mut self,
        size: usize,
        lineage: &Lineage,
        next: &Spool,
    ) -> io::Result<Vec<Passage>> {
        let heir = |key: &u64| self.heirs.get(key).or(next.heirs.get(key)).copied();
        let number = |&key: &u64| {
            let last = std::iter::successors(Some(key), heir).last();
            lineage
                .topics
                .iter()
                .position(|topic| Some(topic.key) == last)
        };
        let mut numbers: Vec<_> = self.keys.iter().map(number).collect();
        let (mut passages, mut filled) = (Vec::new(), 0);
        while let Some(file) = &mut self.file
            && filled < size
            && self.left + self.runs > 0
        {
            if self.left == 0 {
                self.keys = read_list(file)?;
                numbers = self.keys.iter().map(number).collect();
                (self.left, self.runs) = (read_value(file)?, self.runs - 1);
            }
            let [document, serial, length]: [u64; 3] = read_value(file)?;
            let [exposure, ln_likelihood]: [f32; 2] = read_value(file)?;
            let mut passage = Passage {
                document,
                serial,
                length: length as u32,
                exposure,
                ln_likelihood,
                words: read_list(file)?,
                counts: read_list(file)?,
                assignments: read_list(file)?,
                usage: read_list(file)?,
            };
            let has_moved = |topic: u32| numbers[topic as usize] != Some(topic as usize);
            if passage.usage.iter().any(|usage| has_moved(usage.topic)) {
                passage.relabel(|topic| numbers[topic]);
            }
            (self.left, filled) = (self.left - 1, filled + passage.size());
            passages.push(passage);
        }
        Ok(passages)
    }
}

fn write_list<T: Pod>(out: &mut impl Write, list: &[T]) -> io::Result<()> {
    out.write_all(&(list.len() as u32).to_ne_bytes())?;
    out.write_all(bytemuck::cast_slice(list))
}

fn read_value<T: Pod>(file: &mut impl Read) -> io::Result<T> {
    let mut value = T::zeroed();
    file.read_exact(bytemuck::bytes_of_mut(&mut value))?;
    Ok(value)
}

fn read_list<T: Pod>(file: &mut impl Read) -> io::Result<Vec<T>> {
    let mut list = vec![T::zeroed(); read_value::<u32>(file)? as usize];
    file.read_exact(bytemuck::cast_slice_mut(&mut list))?;
    Ok(list)
}
