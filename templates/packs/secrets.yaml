# SSH keys, and the credentials of clouds, package registries and git hosts.

vars:
  user_config: ${XDG_CONFIG_HOME:-~/.config}

rules:
  ssh-keys:
    read: [~/.ssh/**, ~/.gnupg/**]
    run: [gpg --export-secret-keys]
    except: ['*.pub', '~/.ssh/{config,known_hosts,authorized_keys,allowed_signers}']
    message: '{match} may hold a private key. The programs that need it read it themselves.'
    examples:
      deny: [cat ~/.ssh/id_ed25519, tar czf keys.tgz ~/.ssh]
      allow: [cat ~/.ssh/id_ed25519.pub, ls ~/.ssh]

  cloud-credentials:
    read:
      - ~/.aws{,/credentials,/sso/**}
      - ~/.azure/*{token,Token}*
      - $user_config/gcloud/{*credentials*,*credentials/**,access_tokens.db}
      - ~/.kube/config
      - ~/.terraform.d/credentials.tfrc.json
      - ~/.{vault-token,pgpass}
    run:
      - aws configure export-credentials
      - aws configure get *{secret_access_key,session_token}
      - gcloud auth ... print-*-token
      - az account get-access-token
      - kubectl config view --raw
    message: This would show cloud credentials ({match}). The provider's own command finds them without you.
    examples:
      deny: [cat ~/.aws/credentials, grep -r key ~/.aws, gcloud auth print-access-token]
      allow: [cat ~/.aws/config, aws sts get-caller-identity, kubectl --kubeconfig ~/.kube/config get pods]

  package-credentials:
    read:
      - ~/.{npmrc,pypirc,netrc,git-credentials}
      - ~/.{cargo/credentials*,gem/credentials,docker/config.json}
      - $user_config/gh/hosts.yml
    run: [gh auth token, gh auth status --show-token, git credential fill]
    message: This would show access tokens ({match}). The package manager, git or gh finds them without you.
    examples:
      deny: [grep token ~/.npmrc, gh auth token]
      allow: [cat .npmrc, npm whoami, gh auth status]
