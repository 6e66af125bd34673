model_tier: balanced
provider: claude
mode: multi-user
