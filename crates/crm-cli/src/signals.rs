//! Lets a run on a pipe save its work when it is told to stop, and while no rows come.

use std::io::{self, Cursor, ErrorKind, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;
use std::{fs, thread};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

const TICK: Duration = Duration::from_millis(100);
const CHUNK_BYTES: usize = 1 << 16;

#[derive(Debug, Default)]
pub struct Signals {
    are_caught: Arc<AtomicBool>,
    /// The number of the signal that has come, or 0.
    received: Arc<AtomicUsize>,
}

impl Signals {
    /// `pipe`, which gives [`ErrorKind::WouldBlock`] after a short wait once signals are caught.
    pub fn interruptible(&self, mut pipe: Box<dyn Read + Send>) -> impl Read + Send + use<> {
        let (sender, chunks) = mpsc::sync_channel(2);
        thread::spawn(move || {
            let mut buffer = vec![0; CHUNK_BYTES];
            loop {
                let chunk = match pipe.read(&mut buffer) {
                    Ok(0) => return,
                    result => result.map(|count| buffer[..count].to_vec()),
                };
                if sender.send(chunk).is_err() {
                    return;
                }
            }
        });
        Interruptible {
            chunks,
            chunk: Cursor::default(),
            gives_up: Arc::clone(&self.are_caught),
        }
    }

    /// From now on a request to stop is only recorded. A second Ctrl-C still ends the run at once.
    pub fn catch(&mut self) -> io::Result<()> {
        let was_interrupted = Arc::new(AtomicBool::new(false));
        flag::register_conditional_default(SIGINT, Arc::clone(&was_interrupted))?;
        flag::register(SIGINT, was_interrupted)?;
        for signal in [SIGINT, SIGTERM].into_iter().chain(hangup()) {
            flag::register_usize(signal, Arc::clone(&self.received), signal as usize)?;
        }
        self.are_caught.store(true, Ordering::Relaxed);
        Ok(())
    }

    pub fn has_come(&self) -> bool {
        self.received.load(Ordering::Relaxed) != 0
    }

    /// Ends the process as the signal would have, if one has come.
    pub fn obey(&self) -> io::Result<()> {
        match self.received.load(Ordering::Relaxed) {
            0 => Ok(()),
            signal => low_level::emulate_default_handler(signal as i32),
        }
    }
}

/// SIGHUP, unless `nohup` has set it to be ignored. Only Linux tells that to safe code, and
/// elsewhere it is left alone.
fn hangup() -> Option<i32> {
    const SIGHUP: i32 = 1;
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let ignored = status.lines().find_map(|l| l.strip_prefix("SigIgn:"))?;
    (u128::from_str_radix(ignored.trim(), 16).ok()? & 1 == 0).then_some(SIGHUP)
}

struct Interruptible {
    chunks: Receiver<io::Result<Vec<u8>>>,
    chunk: Cursor<Vec<u8>>,
    gives_up: Arc<AtomicBool>,
}

impl Read for Interruptible {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.chunk.position() == self.chunk.get_ref().len() as u64 {
            match self.chunks.recv_timeout(TICK) {
                Ok(chunk) => self.chunk = Cursor::new(chunk?),
                Err(RecvTimeoutError::Disconnected) => return Ok(0),
                Err(_) if self.gives_up.load(Ordering::Relaxed) => {
                    return Err(ErrorKind::WouldBlock.into());
                }
                Err(_) => {}
            }
        }
        self.chunk.read(buffer)
    }
}
