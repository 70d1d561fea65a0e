//! A series in pieces, each known only by its moments.

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use super::column::Column;
use super::moments::Moments;

/// Stretches of rows that cover the series.
#[derive(Clone, Debug)]
pub struct Pieces {
    /// Piece i is the rows `edges[i]..edges[i + 1]`.
    edges: Vec<usize>,
    /// A piece at a time, with an entry for each column.
    moments: Vec<Moments>,
    columns: usize,
}

impl Pieces {
    /// The series, cut at every candidate and every `spacing` rows. The grid finds what the
    /// candidates miss: small shifts over long stretches, and changes of trend or spread.
    pub fn at_candidates(level: Level, columns: &[Column], spacing: usize) -> Self {
        let length = columns[0].values.len();
        let mut rows: Vec<_> = (spacing..length).step_by(spacing).collect();
        rows.extend(columns.iter().flat_map(|column| &column.candidates));
        rows.sort();
        Self::at(level, columns, rows)
    }

    /// The series, cut at `rows`, which are in order.
    pub fn at(level: Level, columns: &[Column], rows: impl IntoIterator<Item = usize>) -> Self {
        let length = columns[0].values.len();
        let mut edges: Vec<_> = [0].into_iter().chain(rows).chain([length]).collect();
        edges.dedup();
        let mut moments = Vec::with_capacity(edges.len() * columns.len());
        dispatch!(level, simd => for piece in edges.windows(2) {
            for column in columns {
                moments.push(Moments::of(simd, &column.values, piece[0]..piece[1]));
            }
        });
        Self {
            edges,
            moments,
            columns: columns.len(),
        }
    }

    pub fn len(&self) -> usize {
        self.edges.len() - 1
    }

    /// The first row of each piece but the first.
    pub fn cuts(&self) -> &[usize] {
        self.edges.get(1..self.len()).unwrap_or_default()
    }

    /// Each piece's rows, and its moments in each column.
    #[inline(always)]
    pub fn iter(&self) -> impl Iterator<Item = (Range<usize>, &[Moments])> {
        let rows = self.edges.windows(2).map(|pair| pair[0]..pair[1]);
        rows.zip(self.moments.chunks_exact(self.columns))
    }

    /// Joins each piece to the next, unless `stays` holds for its index and the rows joined so far.
    pub fn joined(&self, mut stays: impl FnMut(usize, Range<usize>) -> bool) -> Self {
        let (mut edges, mut moments) = (vec![0], Vec::new());
        let mut run = vec![Moments::default(); self.columns];
        for (i, (rows, piece)) in self.iter().enumerate() {
            for (run, piece) in run.iter_mut().zip(piece) {
                *run = run.join(*piece);
            }
            if i + 1 == self.len() || stays(i, edges[edges.len() - 1]..rows.end) {
                edges.push(rows.end);
                moments.extend(run.iter_mut().map(std::mem::take));
            }
        }
        Self {
            edges,
            moments,
            columns: self.columns,
        }
    }
}
