//! Refuses a store whose end is missing. DuckDB would open it and write to it, and only fail once
//! a query reached the missing part.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;

use anyhow::{Result, bail};
use duckdb::AccessMode;

use super::open::connect;
use super::{Damaged, Store};
use crate::base::files;

/// The file opens with its own header and two for the database, which checkpoints write in turn.
const HEADER_BYTES: u64 = 4096;

/// A block opens with its checksum, and a metadata block has this many parts.
const CHECKSUM_BYTES: u64 = 8;
const METADATA_PARTS: u64 = 64;

/// What the newer header says.
struct Header {
    free_list: u64,
    blocks: u64,
    block_bytes: u64,
}

fn numbers(file: &File, offset: u64, count: usize) -> Option<Vec<u64>> {
    let mut fields = vec![[0; 8]; count];
    file.read_exact_at(fields.as_flattened_mut(), offset).ok()?;
    Some(fields.into_iter().map(u64::from_le_bytes).collect())
}

impl Header {
    fn of(file: &File) -> Option<Self> {
        let read = |number: u64| match numbers(file, number * HEADER_BYTES, 6)?[..] {
            [_checksum, checkpoint, _catalog, free_list, blocks, block_bytes] => {
                Some((checkpoint, free_list, blocks, block_bytes))
            }
            _ => None,
        };
        let (_, free_list, blocks, block_bytes) = read(1)?.max(read(2)?);
        (HEADER_BYTES..=1 << 20).contains(&block_bytes).then_some(Self { free_list, blocks, block_bytes })
    }

    /// The free blocks that the first part of their list names.
    fn free_blocks(&self, file: &File) -> Option<Vec<u64>> {
        let (block, part) = (self.free_list & ((1 << 56) - 1), self.free_list >> 56);
        let part_bytes = (self.block_bytes - CHECKSUM_BYTES) / METADATA_PARTS / 8 * 8;
        let offset =
            block.checked_mul(self.block_bytes)?.checked_add(3 * HEADER_BYTES + CHECKSUM_BYTES + part * part_bytes)?;
        let [_next_part, count, blocks @ ..] = &numbers(file, offset, part_bytes as usize / 8)?[..] else {
            return None;
        };
        Some(blocks.iter().copied().take(*count as usize).collect())
    }
}

pub(super) fn refuse(path: &Path) -> Result<()> {
    let Ok(file) = files::open_regular(path) else { return Ok(()) };
    let Some(header) = Header::of(&file) else { return Ok(()) };
    let present = || anyhow::Ok(path.metadata()?.len().saturating_sub(3 * HEADER_BYTES) / header.block_bytes);
    // DuckDB also cuts free blocks off the end by itself, so only a block in use counts as missing. Asking
    // DuckDB which those are takes 40 ms, so the list of free blocks is tried first.
    let free = header.free_blocks(&file).unwrap_or_default();
    if (present()?..header.blocks).all(|block| free.contains(&block)) {
        return Ok(());
    }
    drop(file);
    let store = connect(path, AccessMode::ReadOnly)?;
    if blocks_needed(&store)? > present()? {
        bail!(Damaged("its end is missing, as after a copy that was cut short, and it was left untouched".into()));
    }
    Ok(())
}

fn blocks_needed(store: &Store) -> Result<u64> {
    let names = "select format('\"{}\".\"{}\"', schema_name, table_name) from duckdb_tables() where estimated_size > 0";
    let of_table = |table: String| {
        let table = table.replace('\'', "''");
        format!(
            " union all select unnest(list_append(additional_block_ids, block_id)) from pragma_storage_info('{table}')"
        )
    };
    let tables: String = store.column(names, &[])?.into_iter().map(of_table).collect();
    let sql =
        format!("select coalesce(max(block_id) + 1, 0) from (select block_id from pragma_metadata_info() {tables})");
    Ok(store.column(&sql, &[])?.pop().unwrap_or_default())
}
