use std::io::{self, BufRead, BufReader, Read};

use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

use super::{Container, Member};

pub const ENTRY: Container = Container {
    sniff: |head| matches!(head, [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..]),
    open: |blob, found| {
        found(Member::stream(&mut Frames {
            input: BufReader::new(blob.reader),
            frame: FrameDecoder::new(),
            begun: false,
        }));
        Ok(())
    },
};

/// Reads one frame after another, as parallel compressors write them.
struct Frames<R> {
    input: BufReader<R>,
    frame: FrameDecoder,
    begun: bool,
}

impl<R: Read> Read for Frames<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while !self.begun || self.frame.can_collect() == 0 {
            if self.begun && !self.frame.is_finished() {
                self.frame
                    .decode_blocks(&mut self.input, BlockDecodingStrategy::UptoBlocks(1))
                    .map_err(io::Error::other)?;
                continue;
            }
            if self.input.fill_buf()?.is_empty() {
                return Ok(0);
            }
            match self.frame.reset(&mut self.input) {
                Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame { length, .. })) => {
                    io::copy(&mut self.input.by_ref().take(length.into()), &mut io::sink())?;
                }
                result => self.begun = result.map(|()| true).map_err(io::Error::other)?,
            }
        }
        self.frame.read(buffer)
    }
}
