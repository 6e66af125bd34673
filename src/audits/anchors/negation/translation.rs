//! Puts into English the few words by which other languages with spaces say that a thing is gone.
//!
//! Their sentences are near enough to English ones for the same rules to read them.

use std::collections::HashMap;
use std::sync::LazyLock;

const IBERIAN: &[&str] = &["o", "a", "os", "as"];
/// Without the feminine plural, which is often an English verb, as "eliminate" is.
const ITALIAN: &[&str] = &["o", "a", "i"];
const FRENCH: &[&str] = &["", "e", "s", "es"];
const RUSSIAN: &[&str] = &["", "а", "о", "ы"];
const FIXED: &[&str] = &[""];

/// An English word, the stems that mean it, and their endings. What is an English word too is left out.
const WORDS: &[(&str, &str, &[&str])] = &[
    ("removed", "removid deletad excluíd excluid apagad eliminad borrad", IBERIAN),
    ("removed", "rimoss eliminat cancellat", ITALIAN),
    ("removed", "supprimé retiré", FRENCH),
    ("removed", "удален удалён убран выпилен снесен снесён", RUSSIAN),
    ("removed", "удаленн удалённ", &["ый", "ая", "ое", "ые", "ом", "ой", "ого", "ых"]),
    ("removed", "usunięt", &["y", "a", "e", "o"]),
    ("removed", "entfernt gelöscht verwijderd видалено borttagen fjernet silindi kaldırıldı dihapus xóa xoá", FIXED),
    ("renamed", "renomead renombrad", IBERIAN),
    ("renamed", "rinominat", ITALIAN),
    ("renamed", "renommé", FRENCH),
    ("renamed", "переименован", RUSSIAN),
    ("renamed", "umbenannt hernoemd перейменовано", FIXED),
    ("replaced", "substituíd substituid reemplazad sustituid", IBERIAN),
    ("replaced", "sostituit", ITALIAN),
    ("replaced", "remplacé", FRENCH),
    ("replaced", "заменен заменён", RUSSIAN),
    ("replaced", "ersetzt vervangen замінено diganti", FIXED),
    ("moved", "movid", IBERIAN),
    ("moved", "spostat", ITALIAN),
    ("moved", "déplacé", FRENCH),
    ("moved", "перенесен перенесён перемещен перемещён", RUSSIAN),
    ("moved", "verschoben verplaatst taşındı dipindahkan", FIXED),
    ("formerly", "бывш", &["ий", "ая", "ее", "ие"]),
    ("formerly", "ehemals früher anciennement antigamente anteriormente ранее", FIXED),
    // These tell the old side of a change from the new.
    ("from", "de da del dal du aus von из", FIXED),
    ("into", "em en dans im nel в", FIXED),
    ("to", "para vers nach zu на", FIXED),
    ("by", "por pelo pela par durch", FIXED),
];

static ENGLISH: LazyLock<HashMap<String, &str>> = LazyLock::new(|| {
    let stems = WORDS.iter().flat_map(|(english, stems, ends)| stems.split(' ').map(move |stem| (stem, ends, english)));
    stems.flat_map(|(stem, ends, english)| ends.iter().map(move |end| (format!("{stem}{end}"), *english))).collect()
});

/// The words must be in lower case. Any other word stays as it is.
pub(super) fn in_english<'a>(words: &[&'a str]) -> Vec<&'a str> {
    words.iter().map(|word| ENGLISH.get(*word).copied().unwrap_or(word)).collect()
}
