package journal

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// leaks are commands in which each % is a credential.
var leaks = []string{
	"git clone https://jo:%@example.com/r.git",
	"git clone https://%%@example.com/r.git",
	"psql postgres://app:%@db/app",
	"redis-cli -u redis://:%@cache",
	"API_KEY=% ./run",
	"export AWS_SECRET_ACCESS_KEY='% %'; ls",
	`PGPASSWORD="%" psql`,
	"MYSQL_PWD=% mysql",
	"DB_PASS=% make",
	`docker run -e "GH_TOKEN=%" image`,
	"tool --password % --verbose",
	"tool --api-key=%",
	"tool --client-secret '%'",
	"aws configure set aws_secret_access_key %",
	"npm config set //registry/:_authToken %",
	"npm config set //registry/:_authToken=%",
	`curl -H "Authorization: Bearer %" https://example.com`,
	`curl -H 'authorization: Basic %' https://example.com`,
	`curl -H 'X-Api-Key: %' https://example.com`,
	`curl -H 'PRIVATE-TOKEN: %' https://example.com`,
	`curl -H 'Cookie: a=%; b=%' https://example.com`,
	"curl -su jo:% https://example.com",
	"curl --user 'jo:%' https://example.com",
	`curl 'https://example.com/?a=1&access_token=%&b=2'`,
	`curl 'https://example.com/?key=%'`,
	`curl -d '{"user":"jo","password": "%"}' https://example.com`,
	`curl -d "{\"api_key\":\"%\"}" https://example.com`,
	`python -c 'connect(password = "%")'`,
	"cat >c.yaml <<E\npassword: %\nE",
	"sshpass -p % ssh host",
	"docker login -u jo -p %",
	"mysql -uroot -p% app",
	"redis-cli -a % ping",
	"echo % | sudo -S make install",
	"echo 'root:%' | sudo chpasswd",
	"sudo -S true <<< %",
	"echo % | docker login --password-stdin",
	"gh secret set NAME --body %",
	"git clone https://jo@example.com:%@example.com/r.git",
	"git clone https://jo:%/%@example.com/r.git",
	"curl https://hooks.slack.com/services/T0/B0/%",
	"curl -u %: https://example.com",
	"curl -s \\\n  -u 'jo:a %' https://example.com",
	"curl 'https://example.com/?a=1&b=2' -u jo:%",
	"curl -b 'session=%' -H 'apikey: %' -H 'X-Auth: %' https://example.com",
	"tool --token \\\n  % -password\t%",
	"DB_PW=% PAT=% TOKEN2=% AUTH_HEADER=% make",
	"echo ${TOKEN:-%}",
	"echo 'aws_secret_access_key = %' >> credentials",
	"echo 'machine host login jo password %' > .netrc",
	`echo '{"password":"a\"%"}'`,
	`node -e 'connect({apiKey: "%"})'`,
	"git config --global github.token %",
	`psql -c "ALTER USER jo PASSWORD '%'"`,
	`mysql -e "CREATE USER jo IDENTIFIED BY '%'"`,
	"sqlcmd -U sa -P %",
	"twine upload -p % dist/*",
	"openssl rsa -passin pass:%",
	"ssh-keygen -N %",
	"ldapsearch -w %",
	"htpasswd -b file jo %",
	"cargo login %",
	"env TOKEN=$(echo %) make",
	"http -a jo:% example.com",
	"cd x && https GET example.com -a jo:%",
	"smbclient //host/share -U jo%%",
	"curl https://api.telegram.org/bot42:%/getMe",
	"kubectl create secret generic db --from-literal=url=%",
	"printf 'a;%' | sudo -S true",
	"sudo -S true <<E\n%\nE",
	"echo ghp_%%%",
	"echo sk-ant-%%",
	"echo eyJ%.%.%",
	"cat >id <<E\n-----BEGIN OPENSSH PRIVATE KEY-----\n%\n%\n-----END OPENSSH PRIVATE KEY-----\nE",
}

func TestMaskHidesCredentials(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret := rapid.StringMatching(`Q[A-Za-z0-9]{11,30}`).Draw(t, "secret")
		for _, leak := range leaks {
			masked := Mask(strings.ReplaceAll(leak, "%", secret))
			if strings.Contains(masked, secret) || !strings.Contains(masked, Masked) || masked[:3] != leak[:3] {
				t.Errorf("%q became %q", leak, masked)
			}
		}
	})
}

func TestMaskKeepsOrdinaryCommands(t *testing.T) {
	for _, command := range []string{
		"git push origin main",
		"git clone ssh://git@example.com/r.git",
		"git commit -m 'fix the token parser'",
		"git log --author=jo",
		"mkdir -p src && ssh -p 22 host",
		"sort --key 2 file",
		"cat .env | grep TOKEN",
		"echo done | sudo tee /etc/motd",
		"curl http://localhost:8080/a@b",
		"go test ./internal/task-runner-integration-tests",
		"python -c 'sorted(x, key=len)'",
		"git commit -m 'GITHUB_TOKEN is enough'",
		"curl http://localhost:8080/a@b https://example.com/@scope/name",
		"ssh git@example.com 'cat /etc/passwd'",
		"PATH=/bin GIT_AUTHOR_NAME=jo git diff --patch main",
		"wget https://example.com -a log",
		"llm --max-tokens=100",
	} {
		if got := Mask(command); got != command {
			t.Errorf("%q became %q", command, got)
		}
	}
}
