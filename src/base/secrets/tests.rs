use proptest::prelude::*;

use super::*;

/// Places that hold a secret, whatever it looks like. `@@` stands for it.
const SURE_PLACES: &[&str] = &[
    "GH_PAT=@@ gh pr list",
    "AUTH=@@ ./run",
    "export SECRET_KEY_BASE=@@",
    "API_TOKEN_PROD='@@' make",
    "DB_PW=\"@@\" psql",
    "PASS=@@ ./login.sh",
    "KEY=@@ ./deploy",
    "SSHPASS=@@ sshpass -e ssh h",
    "docker run -e MYSQL_ROOT_PASSWORD=@@ mysql",
    "docker run -e \"DB_PASS=a b;@@\" app",
    "PASSWORD='it'\\''s @@' run",
    "TOKEN=$(echo @@ | base64)",
    "run ${API_TOKEN:-@@}",
    "$env:API_KEY = \"@@\"",
    "setx API_KEY @@",
    "curl -H 'Authorization: @@' h",
    "curl -H \"Authorization: Bearer @@\" h",
    "curl -H 'Authorization: AWS4-HMAC Credential=x, Sig=@@' h",
    "curl -H 'X-Api-Key:@@' h",
    "curl -H 'Cookie: a=b; sid=@@' h",
    "curl -b 'sid=@@' h",
    "ssh h \"curl -H \\\"PRIVATE-TOKEN: @@\\\" h\"",
    "curl 'https://h/v1?key=@@&page=2'",
    "curl https://h/cb?state=1&code=@@",
    "curl -uann:@@ h",
    "curl -u ann:@@ h",
    "curl -sSu ann:@@ h",
    "echo -n 'ann:@@' | base64",
    "vercel env add NAME <<< @@",
    "fly secrets set NAME=@@",
    "kubectl create secret generic s --from-literal=db=@@",
    "terraform apply -var 'db_password=a @@'",
    "ngrok config add-authtoken @@",
    "ConvertTo-SecureString \"@@\" -AsPlainText",
    "curl -u 'ann:@@' h",
    "curl -u @@: h",
    "curl --user=ann:@@ h",
    "curl -d '{\"password\": \"@@\"}' h",
    "curl -d \"{\\\"clientSecret\\\":\\\"@@\\\"}\" h",
    "curl -d 'grant=x&client_secret=@@' h",
    "curl https://hooks.slack.com/services/T0/B0/@@",
    "psql postgres://ann:@@@db/x",
    "psql postgres://ann:a@b@@@db/x",
    "migrate 'ann:@@@tcp(db:3306)/x'",
    "gh secret set NAME --body @@",
    "gh secret set NAME -R o/r -b\"@@\"",
    "gh secret set NAME --body=@@",
    "gh secret set NAME <<< '@@'",
    "echo @@ | docker login -u ann --password-stdin",
    "echo -n \"@@\"|gh auth login --with-token",
    "printf '%s' '@@' | base64 | wrangler secret put NAME",
    "echo 'a | @@' | sudo -S ls",
    "docker login -u ann \\\n  -p @@ hub",
    "mysql -u root -p@@ shop",
    "sshpass -p @@ ssh h",
    "redis-cli -h db -a @@ ping",
    "unzip -P @@ a.zip",
    "keytool -storepass @@ -list",
    "openssl rsa -passin pass:@@",
    "smbclient -U ann%@@ //h/s",
    "htpasswd -b users ann @@",
    "deploy --api-key @@ --now",
    "deploy --password=@@",
    "java -Dspring.datasource.password=@@ -jar a.jar",
    "kubectl create secret generic s --from-literal=password=@@",
    "aws configure set aws_secret_access_key @@",
    "aws ssm put-parameter --name n --value @@",
    "npm config set //registry.example/:_authToken @@",
    "git config --global github.token @@",
    "psql -c \"ALTER USER ann WITH PASSWORD '@@'\"",
    "mysql -e \"CREATE USER a IDENTIFIED BY '@@'\"",
    "Server=x;Pwd=@@;Port=1",
    "password: @@",
    "api_key = '@@'",
    "os.environ['API_KEY'] = '@@'",
    "<password>@@</password>",
];

/// Places that hold a secret if it looks like one.
const LIKELY_PLACES: &[&str] = &[
    "STRIPE=@@ ./bill",
    "export mine=@@",
    "x=@@; run",
    "curl -H 'X-Tenant: @@' h",
    "curl 'https://h/a?t=@@'",
    "the password is @@.",
    "machine h login ann password @@",
    "use Bearer @@ there",
    "key: @@",
];

#[test]
fn a_secret_is_masked_by_its_place() {
    let planted = |places: &'static [&str], secret: &'static str| {
        places.iter().map(move |place| (place.replacen("@@", secret, 1), secret))
    };
    let all = planted(SURE_PLACES, "swordfish")
        .chain(planted(SURE_PLACES, "hunter2"))
        .chain(planted(LIKELY_PLACES, "hunter2"));
    let leaks: Vec<_> = all.filter(|(text, secret)| mask(text).contains(secret)).collect();
    assert!(leaks.is_empty(), "{leaks:#?}");
}

#[test]
fn the_context_of_a_secret_stays() {
    for (text, masked) in [
        ("curl -H 'Authorization: Bearer abcdef123456' h", "curl -H 'Authorization: Bearer ***' h"),
        ("API_KEY=hunter2 RUST_LOG=debug make", "API_KEY=*** RUST_LOG=debug make"),
        ("PGPASSWORD='a b' psql", "PGPASSWORD=*** psql"),
        ("bash -c \"TOKEN=abc make test\"", "bash -c \"TOKEN=*** make test\""),
        ("psql postgres://ann:hunter2@db/x", "psql postgres://ann:***@db/x"),
        ("curl 'h/a?key=abc&page=2'", "curl 'h/a?key=***&page=2'"),
        ("deploy --api-key hunter2 --now", "deploy --api-key *** --now"),
        ("mysql -u root -phunter2", "mysql -u root -p***"),
        ("sshpass -p hunter2 ssh -p 22 h", "sshpass -p *** ssh -p 22 h"),
        ("echo abc | docker login --password-stdin hub", "echo *** | docker login --password-stdin hub"),
        ("git clone https://0123456789abcdef@host/x", "git clone https://***@host/x"),
        ("git clone https://x-access-token:abc@host/x", "git clone https://x-access-token:***@host/x"),
        ("Server=x;Pwd=hunter2;Port=1", "Server=x;Pwd=***;Port=1"),
        ("redis://:hun/ter2@db:1", "redis://:***@db:1"),
        ("use sk-ant-api03-abcdefghijklmnop_qrs.", "use ***."),
        ("ghp_abcdefghijklmnopqrstuvwxyz AKIAABCDEFGHIJKLMNOP", "*** ***"),
        ("see docs/ghp_abcdefghijklmnopqrstuvwxyz/a.md", "see docs/***/a.md"),
        ("a\\nghp_abcdefghijklmnopqrstuvwxyz", "a\\n***"),
        ("jwt eyJhbGciOiJub25lIn0.eyJzdWIiOiJhIn0.c2ln ok", "jwt *** ok"),
        ("run q7Xk2Lm9Zp4Wv8Rt1Yb6Nc3H now", "run *** now"),
        ("run kQ9x/Vb2Zr7Lw+Jm4Tq8Yc1Xn5Hd3Gf6Ks0PzRw== now", "run *** now"),
        ("a -----BEGIN RSA PRIVATE KEY-----\nabc", "a ***"),
    ] {
        assert_eq!(mask(text), masked);
        assert_eq!(mask(masked), masked);
    }
}

#[test]
fn ordinary_text_is_left_alone() {
    let texts = [
        "git commit -m 'auth: fix the task-runner and its basic functionality'",
        "input_tokens: 12, max_tokens=4096",
        "mkdir -p build && docker run -u 1000:1000 -p 80:80 app && date -u +%H:%M",
        "curl http://db:80/a@b 'https://h/a?per_page=100&sort=created' -H 'Accept: application/vnd.github.v3+json'",
        "RUST_LOG=debug GOOS=linux GOARCH=amd64 CGO_ENABLED=0 LC_ALL=en_US.UTF-8 CC=x86_64-linux-gnu-gcc make",
        "NODE_OPTIONS=--max-old-space-size=4096 TOKENIZERS_PARALLELISM=false GIT_AUTHOR_NAME='Ann Lee' npm test",
        "GH_TOKEN=$(gh auth token) API_KEY=\"$KEY\" TOKEN_FILE=ci/token.txt SSH_AUTH_SOCK=/tmp/ssh/agent.1 run",
        "FROM=9fceb02d0ae598e95dc970b74767f19372d61af8 git show 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "SESSION=123e4567-e89b-12d3-a456-426614174000 ls /var/folders/xk/3j2h4g5f6d7s8z9q0w1x2r3t0000gn/T/TestA1/001",
        "go test -run TestOAuth2TokenRefresh_WithHTTP2AndSHA256Keys -count=1 ./internal/secrets/...",
        "T=TestOAuth2Login OUT=run2026.log curl --key client.pem h",
        "git commit -m \"fix login\" -p file",
        "--- PASS: TestLogin2Factor (0.01s)",
        "internal/auth/token.go:12:3: undefined: secrets::mask",
        "cannot read the token: file not found",
        "bash: GH_TOKEN: unbound variable in call toolu_01Qx7Zk2Lm9Wp4Vt8Rb6Yc3H",
        "grep -rn \"TOKEN=\" . && git push -u origin main",
        "git log --format='%(trailers:key=Reviewed-by,valueonly)' --author=ann2",
        "mysql -u root -p shop && npm_config_cache=/tmp/c npm ci",
        "echo $TOKEN | docker login --password-stdin hub && echo done | grep login",
        "token = os.getenv('TOKEN')",
        "git clone ssh://git@host/x && mise run secrets:sync && gh secret set NAME < file",
        "docker pull app@sha256:2c26b46b68ffc68ff99b453c1d30413413422d706483bfa0f98a5e886266e7ae",
    ];
    let changed: Vec<_> = texts.into_iter().filter(|text| may_hold_one(text)).map(mask).collect();
    assert!(changed.is_empty(), "{changed:#?}");
}

#[test]
fn names_are_judged_by_their_words() {
    for name in ["GH_PAT", "x-api-key", "clientSecret", "DB_PW", "--auth", "PGPASSWORD", "apikey"] {
        assert!(is_secret_name(name), "{name}");
    }
    for name in ["PATH", "author", "--keyboard", "bypass", "TOKENIZERS_PARALLELISM", "design", ""] {
        assert!(!is_secret_name(name), "{name}");
    }
}

#[test]
fn no_secret_survives_by_being_cut() {
    let text = format!("{} ghp_abcdefghijklmnopqrstuvwxyz", "x ".repeat(20));
    assert!(!mask_and_cap(&text, 50).contains("ghp_"));
}

#[test]
fn hostile_text_takes_linear_time() {
    let started = std::time::Instant::now();
    for piece in [
        "a=", "A=\"", "a:", "://", "?a", "sk-", "-u ", "-u $(", "echo | ", "<<< $(", "-a a:b ", "${a:-", "<a>", " ",
        "--key $(",
    ] {
        mask(&piece.repeat(20_000));
    }
    assert!(started.elapsed().as_secs() < 60);
}

proptest! {
    #![proptest_config(crate::base::seeded())]

    #[test]
    fn no_secret_survives_in_its_place(
        before in "((cd x|git status|echo \"a b\"|A=1 make)( && |; |\n)){0,3}",
        place in prop::sample::select(SURE_PLACES),
        secret in "[a-zA-Z][a-zA-Z0-9_.+!%^-]{7,40}",
    ) {
        let text = format!("{before}{} && git push", place.replacen("@@", &secret, 1));
        let masked = mask(&text);
        prop_assert!(!masked.contains(&secret[..6]) && !masked.contains(&secret[secret.len() - 6..]), "{masked}");
        prop_assert!(masked.ends_with(" && git push"), "{masked}");
    }

    #[test]
    fn no_token_survives_anywhere(
        before in "([ -~é]{0,30}[ '\"(=/:])?",
        token in "(ghp_|glpat-|sk-ant-|xoxb-|hf_|AIza)[a-zA-Z0-9]{24,40}|[a-zA-Z0-9]{64}",
        after in "([ '\")][ -~é]{0,30})?",
    ) {
        let text = format!("{before}{token}{after}");
        prop_assert!(!mask(&text).contains(&token[token.len() - 16..]));
    }

    #[test]
    fn any_text_can_be_masked(
        text in r#"(TOKEN|key|echo |-u|-H |login |-p|://|<<<|\$\{|\$\(|ghp_|eyJ|aB3xQ9zK7|@tcp\(|Bearer |[ \n'"\\=:?&|@<>}$é✓-]){0,40}"#,
    ) {
        prop_assert_eq!(may_hold_one(&text), mask(&text) != text);
        prop_assert!(mask_and_cap(&text, 20).chars().count() <= 20);
    }
}
