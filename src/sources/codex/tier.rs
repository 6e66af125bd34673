//! Tells which service tier a call was sent with.
//!
//! Codex logs the tier that is configured, but leaves it out of a request unless its catalogue has it for the model.
//! The price list knows which models have rates for a tier. This module knows where the catalogue offers less than that.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::base::text::pattern;
use crate::base::version::Version;
use crate::ingest::json::Entries;
use crate::ingest::prices::Speed;

/// From this release on, Codex sends `flex` whatever its catalogue says. No catalogue has had it.
const SENDS_FLEX_SINCE: &str = "0.156";

/// The oldest model that had a faster tier, and the release whose catalogue dropped it. Its small variants had none.
const FIRST_FAST_MODEL: (&str, &str) = ("5.4", "0.158");

static GPT: LazyLock<Regex> = pattern!(r"gpt-([0-9]+(?:\.[0-9]+)?)(-[a-z])?");

/// The tier that the thread's settings ask for.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Tier(Speed);

impl Tier {
    pub(super) fn of(settings: &Entries) -> Self {
        // Only the catalogue that OpenAI serves to an account has `ultrafast`. Other providers get the bundled one.
        let is_openai = settings.get("model_provider_id").text().is_none_or(|provider| provider == "openai");
        Self(match settings.get("service_tier").text().as_deref() {
            Some("priority" | "fast") => Speed::Fast,
            Some("ultrafast") if is_openai => Speed::Ultrafast,
            Some("flex") => Speed::Flex,
            _ => Speed::Standard,
        })
    }

    /// A log that names no release or no model is taken at its word.
    pub(super) fn sent(self, model: Option<&str>, release: Option<&str>) -> Speed {
        let release = release.filter(|_| self.0 != Speed::Standard).and_then(Version::parse);
        let (Some(model), Some(release)) = (model, release) else { return self.0 };
        let is_before = |other: &str| Some(&release) < Version::parse(other).as_ref();
        let is_sent = match (self.0, GPT.captures(model)) {
            (Speed::Flex, _) => !is_before(SENDS_FLEX_SINCE),
            (_, None) => false,
            (_, Some(name)) if &name[1] == FIRST_FAST_MODEL.0 => name.get(2).is_none() && is_before(FIRST_FAST_MODEL.1),
            (_, Some(name)) => Version::parse(&name[1]) > Version::parse(FIRST_FAST_MODEL.0),
        };
        if is_sent { self.0 } else { Speed::Standard }
    }
}
