//! No brain file, however garbled, makes a reader panic or a fix repeat itself.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::base::files;
use crate::settings::Places;
use crate::settings::audits::BrainConfig;
use crate::settings::window::Clock;

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn garbled_files_are_read_and_fixed_once(
        text in r"(\n## |\n### v1\.[0-9]|\n- |\n```|<!--|\n> |\r\n|`|~~|v|1|\.|-|–|§|Plan | project slice|twenty|first|th|,| → |Zero TENTATIVE|é| |\[a\]\(a\.md\)){0,40}"
    ) {
        let project = tempfile::tempdir().unwrap();
        let root = project.path();
        for name in ["PLAN.md", "CHANGES_PENDING.md", "VERSION_HISTORY.md", "memory/MEMORY.md", "memory/b.md"] {
            files::write_atomically(&root.join(name), text.as_bytes()).unwrap();
        }
        let (config, places) = (BrainConfig::default(), Places::resolve(Some(root)).unwrap());
        let plan_fixes = |layer: &Layer| fixes::plan(layer, &mirror::entries(layer).unwrap(), &config);
        let layer = Layer::read(root, &config, &places);
        releases::observe(&layer.history, &config).ok();
        top_entry::observe(&layer, &config).ok();
        plan::observe(&layer).ok();
        ordinals::observe(&layer, &config, None).ok();
        for edit in edit::by_file(&plan_fixes(&layer), &layer) {
            edit.apply(root, &root.join("log.md"), Clock { tz: chrono_tz::UTC, now: DateTime::UNIX_EPOCH }).unwrap();
        }
        prop_assert!(plan_fixes(&Layer::read(root, &config, &places)).is_empty());
    }
}
