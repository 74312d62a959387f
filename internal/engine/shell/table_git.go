package shell

const (
	gitHistoryOptions = "-p|-u|--patch|-U|--unified|--word-diff -S= -G= -L=object -n|--max-count= --grep= --author= --since= --until= --format= --pretty[=] " +
		"--output=write --stat[=] --numstat --shortstat --name-only --name-status --raw --quiet -s|--no-patch --diff-filter="
	gitMessageOptions = "-m|--message= -F|--file=read"
)

// gitPrograms describes git. Every built-in command is listed, since git
// ignores an alias of the same name: only the others are looked up as aliases.
var gitPrograms = []Program{
	{
		Names:    "git",
		Options:  "--chdir|-C=dir --config|-c= --config-env= --git-dir= --work-tree= --namespace= --exec-path[=] --help",
		Operands: "subcommand; command",
	},
	{
		Names:    "git diff|git show|git diff-tree|git diff-index|git diff-files|git difftool|git format-patch",
		Options:  gitHistoryOptions + " --no-index",
		Operands: "--no-index: read...; -p: object...; --stat|--numstat|--shortstat|--name-only|--name-status|--raw|--quiet|-s: text...; object...",
	},
	{Names: "git log|git whatchanged|git reflog", Options: gitHistoryOptions, Operands: "-p: object...; text..."},
	{Names: "git status|git rev-parse|git ls-files|git rev-list|git remote|git fetch|git merge-base|git check-ignore|git ls-tree"},
	{Names: "git add|git stage", Options: "-n|--dry-run --chmod=", Operands: "-n: text...; object..."},
	{Names: "git commit|git tag|git merge|git notes|git commit-tree", Options: gitMessageOptions + " -C= -c= --author= -n|--no-verify -d|--delete"},
	{
		Names: "git push|git send-pack",
		Options: "--all|--branches --mirror --tags --prune -n|--dry-run -d|--delete -f|--force --force-with-lease[=] --force-if-includes " +
			"-u|--set-upstream --repo= -o|--push-option= --receive-pack|--exec= --recurse-submodules= --signed[=] --atomic --follow-tags",
	},
	{
		Names: "git branch",
		Options: "-d|--delete -D -f|--force -m|--move -M -c|--copy -C -u|--set-upstream-to= --show-current " +
			"--format= --sort= --contains= --points-at=",
	},
	{
		Names:    "git checkout",
		Options:  "-b= -B= --orphan= -d|--detach -t|--track[=] -f|--force -p|--patch --ours --theirs",
		Operands: "write... -- write...",
	},
	{Names: "git switch", Options: "-c|--create= -C|--force-create= --orphan= -d|--detach -t|--track[=] -f|--force|--discard-changes"},
	{Names: "git restore", Options: "-s|--source= -S|--staged -W|--worktree", Operands: "-W: write...; -S: text...; write..."},
	{
		Names: "git pull",
		Options: "-r|--rebase[=] --ff-only --ff -s|--strategy= -X|--strategy-option= -S|--gpg-sign[=] -o|--server-option= -j|--jobs[=] " +
			"--depth= --recurse-submodules[=] --refmap=",
	},
	{
		Names: "git rebase",
		Options: "--abort --quit --continue --skip --apply --autosquash --autostash --quiet -i|--interactive --onto= -x|--exec=script " +
			"-s|--strategy= -X|--strategy-option= --show-current-patch",
	},
	{
		Names: "git config",
		Options: "--global --system --local --worktree -f|--file= --blob=object -t|--type= --default= --comment= --value= --url= " +
			"-e|--edit --unset --unset-all --remove-section --rename-section --add --replace-all -l|--list " +
			"--get --get-all --get-regexp --get-urlmatch --get-color --get-colorbool",
	},
	{Names: "git stash", Options: "-m|--message= -u|--include-untracked -a|--all"},
	{Names: "git reset", Options: "--hard --soft --mixed --merge --keep"},
	{Names: "git clean", Options: "-n|--dry-run -f|--force -e|--exclude= -d -x -X"},
	{
		Names:    "git grep",
		Options:  "-e= -f=read -A|--after-context= -B|--before-context= -C|--context= -m|--max-count= --max-depth=",
		Operands: "-e|-f: object...; text object... -- object...",
	},
	{Names: "git blame|git annotate|git hash-object|git archive", Options: "-L= -o|--output=write", Operands: "object..."},
	{Names: "git cat-file", Options: "-e -t -s", Operands: "-e|-t|-s: text...; object..."},
	{Names: "git rm", Options: "--cached -n|--dry-run", Operands: "--cached|-n: text...; remove..."},
	{Names: "git mv|git worktree move", Operands: "move... target"},
	{Names: "git apply|git am", Options: "--check --stat --cached", Operands: "--check|--stat|--cached: text...; patch..."},
	{Names: "git clone|git init", Options: "-b|--branch|--initial-branch= -o|--origin= -c|--config= --depth= --filter= --reference="},
	{Names: "git worktree|git submodule|git bisect|git subtree", Options: "-P|--prefix=", Operands: "subcommand; text..."},
	{Names: "git worktree add", Options: "-b= -B= --reason= -d|--detach"},
	{Names: "git worktree remove", Options: "-f|--force", Operands: "remove"},
	{Names: "git subtree push", Options: "-P|--prefix= -m|--message="},
	{Names: "git submodule foreach", Operands: "script..."},
	{Names: "git bisect run", Operands: "command"},
	{
		Names: "git cherry-pick|git revert|git describe|git shortlog|git show-ref|git for-each-ref|git symbolic-ref|git update-ref|" +
			"git update-index|git ls-remote|git name-rev|git cherry|git range-diff|git merge-tree|git read-tree|git write-tree|git gc|" +
			"git fsck|git prune|git repack|git count-objects|git bundle|git sparse-checkout|git check-attr|git var|git version|git help|" +
			"git filter-branch|git interpret-trailers|git verify-commit|git show-branch|git maintenance|git replace|git rerere",
	},
}
