//! Names a repository after its git remote.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use url::Url;

use crate::base::files;
use crate::base::text::pattern;

/// A host, and then the path to someone's home on it.
static HOME_ON_HOST: LazyLock<Regex> = pattern!(r"^([^/]+)/(?:(?:[^/]+/)*?(?:homes?|users)/[^/]+|root|~[^/]+)/");

/// On these hosts, what looks like a home is a public owner or group.
const FORGES: [&str; 5] = ["github.com/", "gitlab.com/", "bitbucket.org/", "dev.azure.com/", "git.sr.ht/"];

/// Hosts that only differ in how they are reached, and the name that the repository has on the web.
const SSH_HOSTS: [(&str, &str); 4] = [
    ("ssh.github.com", "github.com"),
    ("altssh.gitlab.com", "gitlab.com"),
    ("altssh.bitbucket.org", "bitbucket.org"),
    ("ssh.dev.azure.com", "dev.azure.com"),
];

/// A git remote as `host/owner/name`, in lower case, without credentials, port or `.git`.
///
/// The URL of a pull request gives its repository. A remote that is a local folder gives `None`.
pub(crate) fn repository_name(url: &str) -> Option<String> {
    let url = parse(url.trim())?;
    let host = url.host_str()?.to_lowercase();
    let host = host.trim_start_matches("www.");
    // People with two accounts reach one host under names such as `github.com-work`.
    let host = host
        .split_once(".com-")
        .filter(|(_, alias)| !alias.contains('.'))
        .map_or(host, |(name, _)| &host[..name.len() + 4]);
    let host = SSH_HOSTS.iter().find(|(ssh, _)| *ssh == host).map_or(host, |(_, web)| web);

    let path = url.path().to_lowercase();
    let mut parts: Vec<&str> = path.split('/').filter(|part| !part.is_empty()).collect();
    let is_request = |pair: &[&str]| {
        ["pull", "pulls", "pull-requests", "pullrequest", "merge_requests"].contains(&pair[0])
            && pair[1].parse::<u64>().is_ok()
    };
    if let Some(at) = parts.windows(2).skip(2).position(is_request) {
        parts.truncate(at + 2);
    }
    // GitLab and Azure put words of their own between the names.
    parts.retain(|part| *part != "-" && !(host == "dev.azure.com" && ["v3", "_git"].contains(part)));
    let path = parts.join("/");
    // An `@` this far in is the end of a password that holds a slash.
    (!path.is_empty() && !path.contains('@')).then(|| format!("{host}/{}", path.trim_end_matches(".git")))
}

/// A repository's name with `~` for a home in it, as a remote that is reached by ssh may have.
pub(crate) fn without_home(repository: &str, own_home: &Path) -> String {
    let own_home = files::path_text(own_home).to_lowercase();
    match repository.split_once('/') {
        _ if FORGES.iter().any(|forge| repository.starts_with(forge)) => repository.to_owned(),
        Some((host, _)) if let Some(rest) = repository.strip_prefix(&format!("{host}{own_home}/")) => {
            format!("{host}/~/{rest}")
        }
        _ => HOME_ON_HOST.replace(repository, "$1/~/").into_owned(),
    }
}

fn parse(text: &str) -> Option<Url> {
    if text.contains("://") {
        return Url::parse(text).ok().filter(|url| url.scheme() != "file");
    }
    // Git's short form is `user@host:path`. One letter before the colon is a Windows drive.
    let (host, path) = text.rsplit('@').next()?.split_once(':')?;
    (host.len() > 1 && !host.contains(['/', '\\'])).then(|| Url::parse(&format!("ssh://{host}/{path}")).ok())?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_home_leaves_a_repositorys_name() {
        for (name, shared) in [
            ("nas/home/ann/repos/shop", "nas/~/repos/shop"),
            ("nas/volume1/homes/ann/shop", "nas/~/shop"),
            ("mac.local/users/ann/shop", "mac.local/~/shop"),
            ("nas/~ann/shop", "nas/~/shop"),
            ("nas/data/ann/shop", "nas/~/shop"),
            ("nas/~/shop", "nas/~/shop"),
            ("git.example/home/shop", "git.example/home/shop"),
            ("gitlab.com/tide/home/web/shop", "gitlab.com/tide/home/web/shop"),
            ("git.sr.ht/~ann/shop", "git.sr.ht/~ann/shop"),
            ("shop", "shop"),
        ] {
            assert_eq!(without_home(name, Path::new("/data/Ann")), shared);
        }
    }

    #[test]
    fn every_way_to_reach_a_repository_gives_one_name_without_credentials() {
        for url in [
            "https://github.com/Tide/shop.git",
            "https://ann:s3cret@www.GitHub.com/tide/shop/?token=s3cret#x",
            "git@github.com:tide/shop.git\n",
            "git@github.com-work:tide/shop",
            "ssh://git@ssh.github.com:443/tide/shop.git",
            "https://github.com/tide/shop/pull/175/files",
        ] {
            assert_eq!(repository_name(url).as_deref(), Some("github.com/tide/shop"), "{url}");
        }
        for (url, name) in [
            ("https://gitlab.example/a/b/shop/-/merge_requests/4", "gitlab.example/a/b/shop"),
            ("git@ssh.dev.azure.com:v3/tide/web/shop", "dev.azure.com/tide/web/shop"),
            ("https://tide@dev.azure.com/tide/web/_git/shop", "dev.azure.com/tide/web/shop"),
        ] {
            assert_eq!(repository_name(url).as_deref(), Some(name));
        }
        for url in
            ["", "/srv/shop.git", "../a:b", r"C:\shop", "file:///srv/shop", "https://host", "https://a:1/2@host/x"]
        {
            assert_eq!(repository_name(url), None, "{url}");
        }
    }
}
