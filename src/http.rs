//! The settings that every HTTP request starts from.

use std::sync::Arc;
use std::time::Duration;

use ureq::config::ConfigBuilder;
use ureq::tls::TlsConfig;
use ureq::typestate::AgentScope;
use ureq::{Agent, Proxy};
use url::{Host, Url};

/// The config for requests to `url`. Add to it, then call `.build().new_agent()`.
///
/// The time limit covers the whole request, its body included. An HTTP error status is an answer, not
/// an error. The usual proxy variables and `NO_PROXY` apply, except that loopback is never proxied.
pub(crate) fn config(url: &Url, time_limit: Duration) -> ConfigBuilder<AgentScope> {
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but it is the one provider compiled in")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    Agent::config_builder()
        .timeout_global(Some(time_limit))
        .tls_config(TlsConfig::builder().unversioned_rustls_crypto_provider(provider).build())
        .proxy(if is_loopback(url) { None } else { Proxy::try_from_env() })
        .http_status_as_error(false)
        .user_agent(concat!("retrolog/", env!("CARGO_PKG_VERSION")))
}

/// Whether the URL names this machine.
pub(crate) fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.to_canonical().is_loopback(),
        None => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn loopback_is_told_by_host_alone() {
        let is_local = |url: &str| is_loopback(&url.parse().unwrap());
        assert!(["http://LOCALHOST:80", "http://127.0.0.9/x", "https://[::1]"].into_iter().all(is_local));
        assert!(!["http://localhost.example", "http://127.0.0.1@example.invalid"].into_iter().any(is_local));
    }
}
