//! Reads the messages that GitHub, GitLab, Bitbucket, Gitea and Azure give the commit that merges a pull request.

use std::sync::LazyLock;

use regex::Regex;

use crate::base::text::pattern;

/// The first that matches counts. Each begins at the subject.
static WORDINGS: [LazyLock<Regex>; 9] = [
    // GitHub
    pattern!(r"^Merge pull request #(?<number>[0-9]+) from (?<owner>[^/ \n]+)/(?<branch>[^ \n]+)"),
    // Gitea
    pattern!(
        r"^Merge pull request '.*' \(#(?<number>[0-9]+)\) from (?:(?<owner>[^/ \n]+)/[^: \n]+:)?(?<branch>[^ \n]+) into "
    ),
    // GitLab
    pattern!(
        r"^Merge branch '(?<branch>[^ \n]+)' into '[^ \n]+'\n(?s:.*)\nSee merge request [^ \n]*!(?<number>[0-9]+)"
    ),
    // Bitbucket Cloud
    pattern!(r"^Merged in (?<branch>[^ \n]+) \(pull request #(?<number>[0-9]+)\)"),
    // Bitbucket Data Center, before and since version 7
    pattern!(r"^Merge pull request #(?<number>[0-9]+) in [^ \n]+ from (?<branch>[^ \n]+) to "),
    pattern!(r"^Pull request #(?<number>[0-9]+): .*\n+Merge in [^ \n]+ from (?<branch>[^ \n]+) to "),
    // Azure
    pattern!(r"^Merge pull request (?<number>[0-9]+) from (?<branch>[^ \n]+) into "),
    pattern!(r"^Merged PR (?<number>[0-9]+): (?<title>.*)"),
    // A squash, on most of them
    pattern!(r"^(?<title>.*) \([#!](?<number>[0-9]+)\)(?:\n|$)"),
];

/// What a commit's message says of the pull request that it merges.
#[derive(Debug, PartialEq)]
pub(super) struct Merge<'a> {
    pub(super) number: u32,
    pub(super) branch: Option<&'a str>,
    /// Whose repository the branch was in.
    pub(super) owner: Option<&'a str>,
    /// The title and the items of a squash's list. These are often the subjects of the branch's commits.
    pub(super) subjects: Vec<&'a str>,
}

impl<'a> Merge<'a> {
    pub(super) fn of(message: &'a str) -> Option<Self> {
        let found = WORDINGS.iter().find_map(|wording| wording.captures(message))?;
        let part = |name| found.name(name).map(|part| part.as_str());
        let items = message.lines().filter_map(|line| line.strip_prefix("* "));
        Some(Self {
            number: part("number")?.parse().ok()?,
            branch: part("branch"),
            owner: part("owner"),
            subjects: part("title").into_iter().chain(items).map(str::trim).collect(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_forges_wording_gives_the_number_and_the_branch() {
        for (message, owner) in [
            ("Merge pull request #12 from ann/fix/cart\n\nFix it (#3)", Some("ann")),
            ("Merge pull request 'Fix it (#3)' (#12) from fix/cart into main", None),
            ("Merge pull request 'Fix it' (#12) from ann/shop:fix/cart into main", Some("ann")),
            ("Merge branch 'fix/cart' into 'main'\n\nFix it\n\nCloses #3\n\nSee merge request tide/shop!12", None),
            ("Merged in fix/cart (pull request #12)\n\nFix it", None),
            ("Merge pull request #12 in TIDE/shop from fix/cart to master", None),
            ("Pull request #12: Fix it\n\nMerge in TIDE/shop from fix/cart to master", None),
            ("Merge pull request 12 from fix/cart into main", None),
        ] {
            let expected = Merge { number: 12, branch: Some("fix/cart"), owner, subjects: Vec::new() };
            assert_eq!(Merge::of(message), Some(expected), "{message}");
        }
    }

    #[test]
    fn a_squash_gives_its_subjects() {
        for (message, subjects) in [
            ("Fix it (#12)\n\n* Add a test\n\n* Round down\n", &["Fix it", "Add a test", "Round down"][..]),
            ("Revert \"Fix it (#3)\" (#12)", &["Revert \"Fix it (#3)\""]),
            ("Merged PR 12: Fix it", &["Fix it"]),
        ] {
            let expected = Merge { number: 12, branch: None, owner: None, subjects: subjects.to_vec() };
            assert_eq!(Merge::of(message), Some(expected), "{message}");
        }
    }

    #[test]
    fn a_mention_of_a_number_is_no_merge() {
        for message in [
            "Fix #12",
            "Fix it\n\nAs before (#12)",
            "Revert \"Merge pull request #12 from ann/cart\"",
            "Merge branch 'main' into cart",
            "Merge branch 'cart' into 'main'\n\nCloses #12",
            "Fix it (#99999999999)",
        ] {
            assert_eq!(Merge::of(message), None, "{message}");
        }
    }
}
