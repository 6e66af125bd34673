//! Reads a source's files one after another, and the chunks of each on all threads.
//!
//! One thread takes a chunk all the way from its bytes to its batches, so that it stays in that core's cache.

use std::io;

use anyhow::Result;

use super::parser::Parser;
use super::sequence::{FileSoFar, Sequence};
use super::{Log, in_turn};
use crate::ingest::positions::{Job, Progress};
use crate::ingest::{Context, ReadSoFar};

pub(super) fn read_all<L: Log>(
    mut sequence: Sequence<L>,
    jobs: &[&Job],
    context: &Context,
    so_far: &mut ReadSoFar,
) -> Result<()> {
    for job in jobs {
        let ended = match read(&mut sequence, job, context, so_far) {
            Ok(progress) => Ok(progress),
            Err(error) => Err(error.downcast::<io::Error>()?),
        };
        so_far.note(job, ended, context);
    }
    Ok(())
}

fn read<L: Log>(sequence: &mut Sequence<L>, job: &Job, context: &Context, so_far: &mut ReadSoFar) -> Result<Progress> {
    let parser = Parser::<L>::of(job, &context.placement);
    let (mut reader, from) = job.open()?;
    let start = (from.bytes > 0).then(|| reader.before(from)).transpose()?;
    let mut file = FileSoFar::new(job, &parser, start, context.now);
    sequence.start_file();

    let read = in_turn::each(
        &mut (sequence, &mut file),
        || Ok(reader.next_chunk()?),
        |chunk, turn| {
            let mut salvaged = Vec::new();
            let mut parsed = parser.parse_chunk(&chunk, &mut salvaged);
            let taken =
                turn.take(|(sequence, file)| Ok((sequence.new_lines(&mut parsed, file)?, sequence.reserve()?)))?;
            let Some((lines, outbox)) = taken else { return Ok(None) };
            context.progress.inc(chunk.length);
            // This fails only after loading has, and that error is the one to report.
            Ok(outbox.send(L::batches(&lines)?).ok())
        },
    );
    let is_nameless = L::folder(&parser.origin).is_some() && file.paths.are_all_excluded();
    so_far.lines_read += file.lines_read;
    so_far.lines_known += file.lines_known;
    so_far.paths.absorb(file.paths);
    so_far.rejects.extend(file.rejects.finish());
    read?;
    Ok(Progress { position: reader.position()?, is_nameless, ..Progress::default() })
}
