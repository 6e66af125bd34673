//! Decides where a probe may go. Nothing here touches the network.

use std::net::{IpAddr, Ipv6Addr};

use url::{Host, Url};

use crate::audits::tools::entry::Transport;
use crate::audits::tools::expand::Site;
use crate::audits::tools::health::{Cause, Obstacle};
use crate::base::http;

/// Amazon's metadata service has this IPv6 address outside the link-local range.
const METADATA_V6: Ipv6Addr = Ipv6Addr::new(0xfd00, 0xec2, 0, 0, 0, 0, 0, 0x254);

/// Cloud hosts hand out their own credentials at link-local addresses.
pub(super) fn check_address(address: IpAddr) -> Result<(), Obstacle> {
    let is_link_local = match address.to_canonical() {
        IpAddr::V4(address) => address.is_link_local(),
        IpAddr::V6(address) => address.is_unicast_link_local() || address == METADATA_V6,
    };
    if is_link_local {
        let remedy = "Check why the entry points there; link-local addresses are never contacted.";
        return Err(Obstacle::new(Cause::Unsafe, "its address is link-local", remedy));
    }
    Ok(())
}

/// What can be told before a name is resolved.
pub(super) fn check(site: &Site) -> Result<(), Obstacle> {
    if site.transport == Transport::Ws || !matches!(site.url.scheme(), "http" | "https") {
        let detail = "only stdio, Streamable HTTP and SSE can be probed";
        return Err(Obstacle::new(Cause::Unsupported, detail, "Check it in the client that uses it."));
    }
    match site.url.host() {
        Some(Host::Ipv4(address)) => check_address(address.into())?,
        Some(Host::Ipv6(address)) => check_address(address.into())?,
        _ => {}
    }
    if site.sends_credential && site.url.scheme() == "http" && !http::is_loopback(&site.url) {
        let detail = "its credential would cross the network unencrypted";
        return Err(Obstacle::new(Cause::Unsafe, detail, "Give it an https address."));
    }
    Ok(())
}

/// Resolves a redirect or an SSE endpoint. Another origin would get the entry's headers without approval.
pub(super) fn follow(from: &Url, reference: &str) -> Result<Url, Obstacle> {
    match from.join(reference.trim()) {
        Ok(next) if next.origin() == from.origin() => Ok(next),
        next => {
            let origin = next.map_or_else(|_| "an invalid address".into(), |next| next.origin().ascii_serialization());
            let detail = format!("it points on to another origin, {origin}, which was not contacted");
            Err(Obstacle::new(Cause::Unsafe, detail, "If you trust that address, put it in the entry itself."))
        }
    }
}

#[cfg(test)]
mod tests {
    use std::net::Ipv4Addr;

    use super::*;

    fn refusal(scheme: &str, address: IpAddr, sends_credential: bool) -> Option<String> {
        let mut url = Url::parse(&format!("{scheme}://localhost/mcp")).unwrap();
        url.set_ip_host(address).unwrap();
        let site = Site { transport: Transport::Http, url, headers: Vec::new(), sends_credential, may_speak_mcp: true };
        check(&site).err().map(|obstacle| obstacle.detail)
    }

    #[test]
    fn link_local_addresses_are_refused_in_every_form() {
        let v4 = Ipv4Addr::new(169, 254, 0, 1);
        for address in [v4.into(), v4.to_ipv6_mapped().into(), Ipv6Addr::new(0xfe80, 0, 0, 0, 0, 0, 0, 1).into()] {
            assert_eq!(refusal("https", address, false).unwrap(), "its address is link-local");
        }
        assert_eq!(refusal("https", Ipv6Addr::LOCALHOST.into(), true), None);
    }

    #[test]
    fn a_credential_leaves_the_machine_only_encrypted() {
        // This range is reserved for documentation.
        let remote = Ipv4Addr::new(192, 0, 2, 1).into();
        assert!(refusal("http", remote, true).unwrap().contains("unencrypted"));
        assert_eq!(refusal("http", remote, false), None);
        assert_eq!(refusal("https", remote, true), None);
        assert_eq!(refusal("http", Ipv4Addr::LOCALHOST.into(), true), None);
        assert!(refusal("ws", Ipv4Addr::LOCALHOST.into(), false).unwrap().contains("only stdio"));
    }

    #[test]
    fn an_origin_is_scheme_host_and_port() {
        let from = Url::parse("https://localhost/mcp/").unwrap();
        assert_eq!(follow(&from, "../messages?s=1").unwrap().as_str(), "https://localhost/messages?s=1");
        assert!(follow(&from, "https://localhost:443/x").is_ok());
        for elsewhere in
            ["http://localhost/mcp", "https://localhost:444/", "//127.0.0.1/mcp", "https://localhost@127.0.0.1/"]
        {
            assert!(follow(&from, elsewhere).is_err(), "{elsewhere}");
        }
    }
}
