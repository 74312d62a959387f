# An unattended agent on a task branch: no root, other hosts, rewritten history, main or .env.

vars:
  config_home: ${XDG_CONFIG_HOME:-~/.config}
  state_home: ${XDG_STATE_HOME:-~/.local/state}

rules:
  privilege-escalation:
    run: [sudo, sudoedit, doas, su, pkexec]
    message: Work without root. Install into the checkout or your home, or report what you need.
    examples:
      deny: [sudo apt-get install jq, env A=1 /usr/bin/sudo -n true]
      allow: [command -v sudo, npm install sudo-prompt]

  remote-transfer:
    run: [ssh, scp, sftp, rsync <remote>]
    message: Stay on this machine. Use git to fetch and push, or report what you need from the other host.
    examples:
      deny: [ssh ci.example.com uptime, 'rsync -a src/ web.example.com:app/']
      allow: [rsync -a src/ build/, ssh-keygen -l -f key.pub]

  permission-change:
    run: [chmod, chown, chgrp]
    except: ['chmod {+x,u+x,a+x,755,0755} !-R !--reference', '* --help', '* --version']
    message: Leave modes and owners as they are. To make one script executable, use chmod +x FILE.
    examples:
      deny: [chmod 777 run.sh, chmod -R +x scripts, chown app src]
      allow: [chmod +x run.sh, chmod 755 run.sh]

  global-git-config:
    write: [~/.gitconfig, $config_home/git/config, /etc/gitconfig, $GIT_CONFIG_GLOBAL, $GIT_CONFIG_SYSTEM]
    run: ['git maintenance {start,register,unregister}', 'git lfs {install,uninstall}', gh auth setup-git]
    except: [git lfs --local, git lfs --worktree, '* --help']
    message: Other work shares this configuration. Use git -c KEY=VALUE for one command, or --local.
    examples:
      deny: [git config --global user.name Bot, echo x >> ~/.gitconfig]
      allow: [git config --global user.name, git config user.name Bot]

  history-rewrite:
    run: [git rebase, git pull --rebase, git filter-branch, git filter-repo]
    except: [git rebase --abort, git rebase --quit, git --help, git -h]
    message: Keep the history. Merge the base branch into yours instead, with git merge or git pull --no-rebase.
    examples:
      deny: [git rebase main, git pull -qr origin main]
      allow: [git rebase --abort, git commit -m "undo the rebase"]

  protected-branch-push:
    push: [main, master]
    message: This push would reach {match}. Push your task branch by name and open a pull request.
    examples:
      deny: ['git push origin HEAD:main', git switch master && git push, git push --all]
      allow: [git push -u origin task/x, git push --dry-run origin main]

  dotenv-access:
    read: [.env, .env.*]
    except: ['*.{example,sample,template,dist}']
    message: '{match} holds secrets. Read .env.example for the names, or ask for the value that you need.'
    examples:
      deny: [cat .env, 'git show HEAD:.env.local', {read: config/.env.production}]
      allow: [cp .env.example .env, test -f .env, grep -rn API_KEY .]

  guard-tamper:
    write:
      - <policy>
      - ${PERIMETER_HOME:-$state_home/perimeter}/**
      - perimeter-*.launch.md # in the git directory
      # What registers, runs or can switch off hooks: in this checkout and its main one,
      - '{$checkout,$main}/.claude/settings{,.local}.json'
      - '{$checkout,$main}/.codex/{hooks.json,config.toml}'
      - '{$checkout,$main}/.cursor/hooks.json'
      - '{$checkout,$main}/.gemini/{settings.json,.env}'
      - '{$checkout,$main}/.github/{hooks/**,copilot/settings{,.local}.json}'
      - '{$checkout,$main}/.grok/hooks/**'
      - '{$checkout,$main}/{.opencode/plugin{,s}/**,{,.opencode/}opencode.json{,c}}'
      - '{$checkout,$main}/.pi/{settings.json,extensions/**}'
      # for the user,
      - ${CLAUDE_CONFIG_DIR:-~/.claude}/{settings{,.local}.json,plugins/**}
      - ~/.claude.json
      - ${CODEX_HOME:-~/.codex}/{hooks.json,{,*.}config.toml,.env}
      - ~/.copilot/{hooks/**,settings.json,config.json}
      - ~/.cursor/{hooks.json,projects/*/.workspace-trusted}
      - ${GEMINI_CLI_HOME:-~}/.gemini/{settings.json,trustedFolders.json,.env,extensions/**}
      - ${GROK_HOME:-~/.grok}/{hooks/**,disabled-hooks,{trusted_folders,config,managed_config,requirements}.toml}
      - $config_home/opencode/{opencode.json{,c},plugin{,s}/**}
      - ${PI_CODING_AGENT_DIR:-~/.pi/agent}/{settings.json,trust.json,extensions/**}
      # and for the machine.
      - /etc/{claude-code,codex,cursor,gemini-cli,grok}/**
    run: ['perimeter {install,uninstall} <here> !--help']
    escape: PERIMETER_ALLOW_TAMPER
    message: This would change the guard on your session ({match}). Leave it as it is, and report what it blocks.
    examples:
      deny: [rm -rf .claude, perimeter uninstall --root ., {write: .claude/settings.local.json}]
      allow: [cat .claude/settings.json, {write: .claude/commands/review.md}]

  unclassifiable:
    unparsable:
      [sudo, doas, su, pkexec, ssh, scp, sftp, rsync, chmod, chown, chgrp, .env, .env.*, .gitconfig,
       git config --global, git config --system, git rebase, git pull --rebase, git filter-*, git push main, git push master,
       .claude/settings*.json, hooks.json, perimeter uninstall]
    except: ['*.{example,sample,template,dist}']
    message: This is not valid shell, and it names {match}, which is guarded. Mend the quoting or syntax and try again.
    examples:
      deny: ["ssh ci.example.com 'ls"]
      allow: ['echo "build finished']
