//! Finds the listed model behind a name as some provider or client spells it.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;

use super::list::Speed;
use crate::base::text::pattern;

/// Bedrock puts a region and the vendor before a name, and some gateways put their own name there.
static PREFIX: LazyLock<Regex> = pattern!(
    r"^(?:(?:[a-z-]+\.)?(?:anthropic|openai|google|qwen|deepseek|moonshot(?:ai)?|minimax|zai|mistral|xai)\.|databricks-)"
);

/// A context size, a date, a revision of Bedrock's, or a route of OpenRouter's.
static SUFFIX: LazyLock<Regex> = pattern!(
    r"(?:[\[@].*|-latest|-v[0-9](?::[0-9]+(?::[0-9]+k)?)|-v1|-20[0-9]{2}-?[01][0-9]-?[0-3][0-9]|:(?:free|beta|nitro|floor|online|exacto|thinking))+$"
);

/// Claude's family and version come in either order, with a dot or a dash.
static CLAUDE: LazyLock<Regex> =
    pattern!(r"^claude-(?:([a-z]+)-([0-9])(?:[.-]([0-9]))?|([0-9])(?:[.-]([0-9]))?-([a-z]+))(-.*)?$");

/// Endings that choose an effort, a snapshot or a free trial of a model, and leave its maker's price alone.
static VARIANT: LazyLock<Regex> = pattern!(
    r"-(?:free|thinking|none|minimal|low|medium|x?high|1m|internal|customtools|exp|preview|00[0-9]|[01][0-9]-?[0-3][0-9]|v2)$"
);

/// Some hosts join the maker's name to the model's with dashes.
static MAKER: LazyLock<Regex> = pattern!(r"^(?:anthropic|openai|zai)--?");

/// A region in Bedrock's prefix, or as a part of a gateway's path.
static REGION: LazyLock<Regex> = pattern!(r"(?:^|/)(us-gov|us|eu|apac|au|jp|ca|in)[./]");

/// These are from before a regional endpoint cost more than the global one.
static SAME_EVERYWHERE: LazyLock<Regex> = pattern!(r"^claude-(?:3|opus-4$|opus-4-1$|sonnet-4$)");

const REGIONAL_FACTOR: f64 = 1.1;
const GOVERNMENT_FACTOR: f64 = 1.2;

/// A model's name as a price list has it: without provider, region, date or context suffix.
pub(in crate::ingest) fn price_name(model: &str) -> String {
    let model = model.trim().to_ascii_lowercase();
    let name = PREFIX.replace(model.rsplit('/').next().unwrap_or_default(), "");
    let name = SUFFIX.replace(&name, "");
    let Some(found) = CLAUDE.captures(&name) else { return name.into_owned() };
    let part = |either: &[usize]| either.iter().find_map(|&at| found.get(at)).map_or("", |part| part.as_str());
    let (family, major, rest) = (part(&[1, 6]), part(&[2, 4]), part(&[7]));
    let version = match part(&[3, 5]) {
        "" | "0" => major.to_owned(),
        minor => format!("{major}-{minor}"),
    };
    if major < "4" { format!("claude-{version}-{family}{rest}") } else { format!("claude-{family}-{version}{rest}") }
}

/// Equal for names that differ only in dots and dashes.
pub(super) fn lookup_key(price_name: &str) -> String {
    price_name.replace(['.', '_', ' '], "-")
}

/// A row of `raw.model_names`.
#[derive(Debug, PartialEq, Serialize)]
pub(super) struct ModelName {
    /// As logged.
    pub(super) model: String,
    pub(super) price_model: String,
    /// The speed, where the name says it.
    pub(super) speed: Option<Speed>,
    pub(super) region_factor: f64,
}

/// The names of a price list.
pub(super) struct Names(HashMap<String, String>);

impl Names {
    pub(super) fn new(listed: Vec<String>) -> Self {
        Self(listed.into_iter().map(|model| (lookup_key(&model), model)).collect())
    }

    /// The list's own spelling of a name, or the name itself.
    pub(super) fn listed(&self, price_name: String) -> String {
        self.0.get(&lookup_key(&price_name)).map_or(price_name, String::clone)
    }

    /// A name that is not listed loses one ending after another. No model is priced as a relative of it.
    pub(super) fn resolve(&self, model: &str) -> ModelName {
        let whole = price_name(model);
        let (mut name, mut speed) =
            (MAKER.find(&whole).map_or_else(|| whole.clone(), |maker| price_name(&whole[maker.end()..])), None);
        let listed = loop {
            if let Some(listed) =
                [name.clone(), format!("{name}-preview")].iter().find_map(|name| self.0.get(&lookup_key(name)))
            {
                break Some(listed.clone());
            }
            match (name.strip_suffix("-fast"), VARIANT.find(&name)) {
                // For other vendors, a fast model is another model.
                (Some(rest), _) if rest.starts_with("claude-") || rest.starts_with("gpt-") => {
                    (name, speed) = (price_name(rest), Some(Speed::Fast));
                }
                (_, Some(ending)) => name = price_name(&name[..ending.start()]),
                _ => break None,
            }
        };
        let speed = speed.filter(|_| listed.is_some());
        let price_model = listed.unwrap_or(whole);
        let region_factor = match REGION.captures(&model.to_ascii_lowercase()) {
            Some(found) if &found[1] == "us-gov" => GOVERNMENT_FACTOR,
            Some(_) if !SAME_EVERYWHERE.is_match(&price_model) => REGIONAL_FACTOR,
            _ => 1.0,
        };
        ModelName { model: model.to_owned(), price_model, speed, region_factor }
    }
}

#[cfg(test)]
mod tests {
    use super::super::list::PriceList;
    use super::*;

    #[test]
    fn every_spelling_finds_its_model_and_its_regions_factor() {
        let list = PriceList::built_in().unwrap();
        let names = list.names();
        for (model, listed, factor) in [
            ("claude-sonnet-4-5-20250929", "claude-sonnet-4-5", 1.0),
            ("claude-sonnet-4-5@20250929", "claude-sonnet-4-5", 1.0),
            ("anthropic/claude-sonnet-4.5[1m]", "claude-sonnet-4-5", 1.0),
            ("claude-4.5-sonnet-thinking", "claude-sonnet-4-5", 1.0),
            ("claude-sonnet-3.7", "claude-3-7-sonnet", 1.0),
            ("claude-3-5-sonnet-v2@20241022", "claude-3-5-sonnet", 1.0),
            ("claude-opus-4-0", "claude-opus-4", 1.0),
            ("claude-opus-4-20250514", "claude-opus-4", 1.0),
            ("global.anthropic.claude-opus-4-6-v1[1m]", "claude-opus-4-6", 1.0),
            ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", "claude-sonnet-4-5", 1.1),
            ("arn:aws:bedrock:eu-west-1:1:inference-profile/eu.anthropic.claude-opus-5-6", "claude-opus-5-6", 1.1),
            ("us-gov.anthropic.claude-sonnet-4-5-20250929-v1:0", "claude-sonnet-4-5", 1.2),
            ("us.anthropic.claude-sonnet-4-20250514-v1:0", "claude-sonnet-4", 1.0),
            ("gpt-5.4-2026-03-05", "gpt-5.4", 1.0),
            ("openai.gpt-5.5", "gpt-5.5", 1.0),
            ("us.openai.gpt-6.2-sol", "gpt-6.2-sol", 1.1),
            ("databricks-gpt-5-5", "gpt-5.5", 1.0),
            ("gpt-5.1-codex-max-xhigh", "gpt-5.1-codex-max", 1.0),
            ("codex-mini-latest", "codex-mini", 1.0),
            ("models/gemini-2.5-pro-preview-05-06", "gemini-2.5-pro", 1.0),
            ("gemini-3.1-pro", "gemini-3.1-pro-preview", 1.0),
            ("openrouter/z-ai/GLM-4.6:exacto", "glm-4.6", 1.0),
            ("anthropic--claude-3.5-sonnet", "claude-3-5-sonnet", 1.0),
            ("zai-glm-5-3", "glm-5.3", 1.0),
            ("deepseek-v4.1-flash-free", "deepseek-v4.1-flash", 1.0),
            ("qwen3-coder-plus-2025-09-23", "qwen3-coder-plus", 1.0),
        ] {
            let found = names.resolve(model);
            assert_eq!((found.price_model.as_str(), found.region_factor), (listed, factor), "{model}");
            assert!(list.cards().iter().any(|card| card.model == listed), "{listed}");
        }
        assert_eq!(names.resolve("claude-opus-4.8-fast").speed, Some(Speed::Fast));
        for unlisted in ["claude-opus-9", "claude-opus-4-9", "gpt-5.3-codex-spark", "qwen3:0.6b", "opus", "auto", ""] {
            assert_eq!(names.resolve(unlisted).price_model, unlisted);
        }
    }
}
