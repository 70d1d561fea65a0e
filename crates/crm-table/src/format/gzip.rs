//! gzip, unpacked as it is read.

use std::io::{self, BufRead, Read, Take};

use flate2::bufread::MultiGzDecoder;

use crate::Problem;

/// Tables of measurements shrink some 3 to 30 times, and gzip can reach 1,000.
pub const MAX_RATIO: u64 = 250;
/// Up to this size any ratio is allowed, since a constant column packs very well.
const FREE_BYTES: u64 = 32 << 20;

pub struct Unpacked<R> {
    /// The `Take` counts the packed bytes, down from the greatest limit.
    decoder: MultiGzDecoder<Take<R>>,
    bytes: u64,
}

impl<R: BufRead> Unpacked<R> {
    pub fn new(packed: R) -> Self {
        let decoder = MultiGzDecoder::new(packed.take(u64::MAX));
        Self { decoder, bytes: 0 }
    }
}

impl<R: BufRead> Read for Unpacked<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.decoder.read(buffer)?;
        self.bytes += count as u64;
        let packed = u64::MAX - self.decoder.get_ref().limit();
        if self.bytes > FREE_BYTES && self.bytes / MAX_RATIO > packed {
            return Err(io::Error::other(Problem::TooPacked));
        }
        Ok(count)
    }
}
