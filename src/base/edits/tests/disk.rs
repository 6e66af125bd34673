//! Links, permissions, new files and failures while writing.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use super::{Project, set};
use crate::base::edits::Change;

#[test]
fn undo_removes_the_files_and_folders_that_were_made_unless_they_hold_more() {
    let project = Project::with("kept/other", "");
    let names = ["new/a.json", "new/deep/b.toml", "kept/c.md", "used/d.json"];
    let receipt = project.apply(&names.map(|name| project.edit(name, set("a", 1)))).unwrap();
    fs::remove_file(project.path("kept/other")).unwrap();
    project.save("new/a.json", "{\"a\":1}");
    project.save("used/d.json", "{\"a\":1,\"b\":2}");

    assert_eq!(project.undo(&receipt), []);
    assert!(!project.path("new").exists() && !project.path("kept/c.md").exists() && project.path("kept").exists());
    assert_eq!(project.text("used/d.json"), "{\"b\":2}");
}

#[test]
fn a_link_stays_a_link_and_may_not_lead_out() {
    let (project, elsewhere) = (Project::with("AGENTS.md", "A\n"), Project::with("a.json", "{}"));
    symlink("AGENTS.md", project.path("CLAUDE.md")).unwrap();
    symlink(elsewhere.root(), project.path("out")).unwrap();
    let mut draft = project.draft();
    assert!(format!("{:#}", draft.edit(&[project.edit("out/a.json", set("a", 1))]).unwrap_err()).contains("leads out"));

    draft.edit(&["CLAUDE.md", "AGENTS.md"].map(|name| project.edit(name, Change::AddLine("B".into())))).unwrap();
    assert_eq!(draft.diff(project.root(), 3), "--- a/AGENTS.md\n+++ b/AGENTS.md\n@@ -1 +1,2 @@\n A\n+B\n");
    let absolute = project.path("AGENTS.md").canonicalize().unwrap();
    assert!(draft.diff(elsewhere.root(), 3).starts_with(&format!("--- {}\n", absolute.display())));
    draft.write().unwrap();
    assert!(project.path("CLAUDE.md").is_symlink());
    assert_eq!(project.text("AGENTS.md"), "A\nB\n");
}

#[test]
fn permissions_are_kept_and_obeyed() {
    let project = Project::with("a.json", "{}");
    let path = project.path("a.json");
    fs::set_permissions(&path, Permissions::from_mode(0o640)).unwrap();
    project.apply(&[project.edit("a.json", set("a", 1))]).unwrap();
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o640);

    fs::set_permissions(&path, Permissions::from_mode(0o444)).unwrap();
    assert!(format!("{:#}", project.apply(&[project.edit("a.json", set("a", 2))]).unwrap_err()).contains("read-only"));
}

#[test]
fn nothing_is_written_if_a_file_changed_meanwhile() {
    let project = Project::with("b.json", "{}");
    let mut draft = project.draft();
    draft.edit(&["a.json", "b.json"].map(|name| project.edit(name, set("a", 1)))).unwrap();
    project.save("b.json", "{ }");
    assert!(draft.write().unwrap_err().to_string().contains("b.json changed meanwhile"));
    assert!(!project.path("a.json").exists());
}

#[test]
fn a_failure_takes_back_what_was_written() {
    let project = Project::with("a.json", "{}");
    project.save("z", "This file is in the way of a folder.");
    let edits = ["a.json", "new/deep/b.json", "new/c.json", "z/d.json"].map(|name| project.edit(name, set("a", 1)));
    assert!(project.apply(&edits).unwrap_err().to_string().contains("cannot create the folder"));
    assert_eq!(project.text("a.json"), "{}");
    assert!(!project.path("new").exists());
}
