//! A store without rows. Unpacking it takes a few milliseconds, where making its tables and views takes a third of a second.
//!
//! `make example` writes it again. If it is out of date, a new store is simply migrated like any old one.

use std::fs::File;
use std::path::Path;

use anyhow::Result;

const PACKED: &[u8] = include_bytes!("empty.duckdb.zst");

pub(super) fn write(path: &Path) -> Result<()> {
    let unpack = || {
        let file = File::create_new(path)?;
        zstd::stream::copy_decode(PACKED, &file)?;
        file.sync_all()
    };
    unpack().map_err(|error| super::faults::explain(format!("IO Error: Could not write the file: {error}")))
}

#[cfg(test)]
mod tests {
    use duckdb::AccessMode;

    use super::*;
    use crate::store::open::connect;

    const CATALOG: &str = "
        select concat_ws(' ', schema_name, table_name, column_name, data_type, comment) from duckdb_columns() where not internal
        union all select name || value from raw.meta
        order by 1";

    #[test]
    fn the_empty_store_is_what_the_migrations_and_views_make() {
        let folder = tempfile::tempdir().unwrap();
        let (made, unpacked) = (folder.path().join("made.duckdb"), folder.path().join("unpacked.duckdb"));
        let store = connect(&made, AccessMode::ReadWrite).unwrap();
        store.migrate().unwrap();
        store.script("checkpoint").unwrap();
        let catalog = |store: crate::store::Store| store.column::<String>(CATALOG, &[]).ok();
        let expected = catalog(store);
        if write(&unpacked).is_ok() && connect(&unpacked, AccessMode::ReadOnly).ok().and_then(catalog) == expected {
            return;
        }
        assert!(
            std::env::var_os("UPDATE_DOCS").is_some(),
            "src/store/empty.duckdb.zst is out of date; run `make example`"
        );
        let packed = zstd::encode_all(File::open(made).unwrap(), 19).unwrap();
        std::fs::write(Path::new(env!("CARGO_MANIFEST_DIR")).join("src/store/empty.duckdb.zst"), packed).unwrap();
    }
}
