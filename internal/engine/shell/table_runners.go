package shell

// runnerPrograms run other programs, shell text or code.
var runnerPrograms = []Program{
	{
		Names:    "bash|sh|zsh|dash|ksh|ash|mksh|fish",
		Options:  "+o= +O= +e +x +u -o= -O= -c -s -n --rcfile|--init-file=read --version --help",
		Operands: "--version|--help: text...; -n: read...; -c: script param...; -s: param...; shell-file param...",
	},
	{Names: "source|.", Operands: "shell-file param..."},
	{Names: "eval", Operands: "eval..."},
	{
		Names:    "python|python2|python3|pypy|pypy3",
		Options:  "-c=code -m -W= -X= -V|--version",
		Operands: "-V: text...; -c: any...; -m: command; code-file any...",
	},
	{
		Names: "node|nodejs|tsx|ts-node",
		Options: "-e|--eval=code -p|--print -r|--require= --import= --input-type= --env-file|--env-file-if-exists=read " +
			"-v|--version --test -c|--check",
		Operands: "-v: text...; -e|--test|-c: any...; -p: code any...; code-file any...",
	},
	{Names: "bun|deno", Options: "-e|--eval=code -p|--print=code --env-file=read --cwd=dir", Operands: "subcommand; any..."},
	{Names: "deno eval", Operands: "code any..."},
	{
		Names:    "perl|ruby",
		Options:  "-e|-E=code -i[=] -I= -M= -r= -F[=] -v|--version",
		Operands: "-v: text...; -e -i: edit...; -e: any...; code-file any...",
	},
	{Names: "php", Options: "-r=code", Operands: "any..."},
	{Names: "xargs", Options: "-I|-J= -i|--replace[=] -a|--arg-file=read -n|--max-args= -L|--max-lines= -P|--max-procs= -d|--delimiter= -E= -s|--max-chars=", Operands: "command"},
	{Names: "fd|fdfind", Options: "-x|--exec|-X|--exec-batch -e|--extension= -t|--type= -E|--exclude= -d|--max-depth=", Operands: "-x: command; text..."},
	{Names: "env", Options: "-u|--unset= -C|--chdir=dir -S|--split-string=split -a|--argv0= -P=", Operands: "command"},
	{Names: "command", Options: "-v -V -p", Operands: "-v|-V: text...; builtin", Prints: printsOperands},
	{Names: "builtin|noglob|nocorrect", Operands: "builtin"},
	{Names: "exec", Options: "-a=", Operands: "exec"},
	{Names: "timeout|gtimeout", Options: "-k|--kill-after= -s|--signal=", Operands: "text command"},
	{Names: "nohup|setsid|daemonize", Operands: "background"},
	{Names: "nice|ionice", Options: "-n|--adjustment|--classdata= -c|--class=", Operands: "command"},
	{Names: "stdbuf", Options: "-i|--input= -o|--output= -e|--error=", Operands: "command"},
	{Names: "time|gtime", Options: "-f|--format= -o|--output=write", Operands: "command"},
	{Names: "watch", Options: "-n|--interval= -d|--differences[=] -x|--exec", Operands: "-x: command; script..."},
	{Names: "flock", Options: "-w|--wait|--timeout= -E|--conflict-exit-code= -c|--command=script", Operands: "text command"},
	{
		Names:    "sudo|doas|pkexec|run0",
		Options:  "-u|--user= -g|--group= -p|--prompt= -C|--close-from= -D|--chdir=dir -R|--chroot= -T= -U= -r= -t= -e|--edit",
		Operands: "-e: edit...; command",
	},
	{Names: "su|runuser", Options: "-c|--command=script -s|--shell= -g|--group= -u|--user=", Operands: "text... -- command"},
	{Names: "script", Options: "-c|--command=script", Operands: "write command"},
	{Names: "taskset|chrt|chroot|faketime|direnv exec", Operands: "text command"},
	{Names: "strace|ltrace", Options: "-o|--output=write -e= -p= -s= -u= -E=", Operands: "command"},
	{Names: "sshpass", Options: "-p= -f=read -d= -P=", Operands: "command"},
	{Names: "caffeinate", Options: "-t= -w=", Operands: "command"},
	{Names: "busybox|unbuffer|chronic|unshare|fakeroot|valgrind|xvfb-run|cross-env|proxychains|torsocks|entr|systemd-run|corepack", Operands: "command"},
	{Names: "parallel", Options: "-j|--jobs= -n= -N= -I= -a|--arg-file=read", Operands: "script..."},
	{Names: "hyperfine", Options: "-w|--warmup= -r|--runs= -p|--prepare=script", Operands: "script"},

	{
		Names:    "npx|bunx|pnpx|npm exec|npm x|bun x|bun exec|pnpm exec|pnpm dlx|yarn exec|yarn dlx",
		Options:  "-p|--package= -c|--call=script -w|--workspace=",
		Operands: "command",
	},
	{
		Names:    "npm|pnpm|yarn|mise|uv|poetry|pipenv|pdm|hatch|pipx|bundle|direnv|conda|mamba|micromamba|pixi|asdf|rbenv|pyenv|nix|devbox|op",
		Options:  "--prefix= --filter= -C|--dir|--cwd|--directory=dir",
		Operands: "subcommand; any...",
	},
	{Names: "mise exec|mise x", Options: "-c|--command=script -C|--cd=dir", Operands: "text... -- command"},
	{
		Names: "uv run|uvx|pipx run",
		Options: "--with= --from= --spec= -p|--python= --project= --package= --extra= --group= --index= --directory=dir " +
			"--env-file=read --with-requirements=read",
		Operands: "command",
	},
	{
		Names:    "poetry run|pipenv run|pdm run|hatch run|bundle exec|asdf exec|rbenv exec|pyenv exec|devbox run|op run",
		Options:  "--env-file=read",
		Operands: "command",
	},
	{Names: "conda run|mamba run|micromamba run|pixi run", Options: "-n|--name= -p|--prefix= -e= --cwd=dir", Operands: "command"},
	{Names: "nix develop|nix shell", Options: "-c|--command", Operands: "-c: command; text..."},
	{Names: "nix-shell", Options: "--run|--command=script"},
	{Names: "dotenv|env-cmd", Options: "-e|-f|--file=read -v=", Operands: "command"},
	{Names: "rtk", Operands: "subcommand; command"},
	{Names: "rtk proxy|rtk test|rtk err|rtk summary", Operands: "command"},
	{Names: "rtk read", Operands: "read..."},
	{Names: "tmux", Options: "-L= -S= -f=read", Operands: "subcommand; text..."},
	{
		Names:    "tmux new|tmux new-session|tmux new-window|tmux neww|tmux split-window|tmux splitw|tmux run-shell",
		Options:  "-s= -t= -n= -c=dir -e= -x= -y= -l= -F=",
		Operands: "script...",
	},
}
