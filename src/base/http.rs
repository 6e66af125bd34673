//! The settings that every HTTP request starts from.

use std::io::Read;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow, bail, ensure};
use ureq::config::ConfigBuilder;
use ureq::tls::TlsConfig;
use ureq::typestate::AgentScope;
use ureq::{Agent, Proxy};
use url::{Host, Url};

use super::files;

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

/// Gets a text of at most this many MiB. It follows redirects, but never from HTTPS to HTTP.
pub(crate) fn fetch(url: &Url, time_limit: Duration, max_mib: u64) -> Result<String> {
    let agent = config(url, time_limit).https_only(url.scheme() == "https").max_redirects(5).build().new_agent();
    let explain = |error: ureq::Error| match error {
        ureq::Error::Timeout(_) => anyhow!("no answer within {} s", time_limit.as_secs_f64()),
        ureq::Error::Io(error) => anyhow!("{error}"),
        other => anyhow!("{other}"),
    };
    let response = agent.get(url.as_str()).call().map_err(explain)?;
    if !response.status().is_success() {
        bail!("HTTP {}", response.status());
    }
    let mut body = Vec::new();
    let mut reader = response.into_body().into_reader().take((max_mib << 20) + 1);
    reader.read_to_end(&mut body).map_err(|error| explain(error.into()))?;
    ensure!(body.len() as u64 <= max_mib << 20, "the answer is over the limit of {max_mib} MiB");
    Ok(files::decode(&body))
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
    use std::io::Write;
    use std::net::TcpListener;

    use super::*;

    #[test]
    fn loopback_is_told_by_host_alone() {
        let is_local = |url: &str| is_loopback(&url.parse().unwrap());
        assert!(["http://LOCALHOST:80", "http://127.0.0.9/x", "https://[::1]"].into_iter().all(is_local));
        assert!(!["http://localhost.example", "http://127.0.0.1@example.invalid"].into_iter().any(is_local));
    }

    #[test]
    fn the_time_limit_covers_a_body_that_never_ends() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/m.json", listener.local_addr().unwrap()).parse().unwrap();
        std::thread::spawn(move || {
            let (mut stream, _) = listener.accept().unwrap();
            stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 100000\r\n\r\n").unwrap();
            while stream.write_all(b" ").is_ok() {
                std::thread::sleep(Duration::from_millis(20));
            }
        });
        assert_eq!(fetch(&url, Duration::from_millis(300), 1).unwrap_err().to_string(), "no answer within 0.3 s");
    }
}
