package shell

// textPrograms take text, or names of files whose contents they do not touch.
var textPrograms = []Program{
	{Names: "cd|pushd|popd|true|false|:|test|[|export|local|declare|readonly|typeset|exit|return|sleep|wait|mkdir|unset|shift|trap", Prints: printsNothing},
	{Names: "echo", Prints: printsWords},
	{Names: "ls", Prints: printsOperands},
	{
		Names: "gh",
		Options: "-t|--title= -b|--body= -q|--jq= -R|--repo= -S|--search= -l|--label= -n|--notes= -m|--message= -X|--method= " +
			"-F|--body-file|--notes-file|--field=any --input=read",
		Operands: "subcommand; any...",
	},
	{Names: "gh api|gh search", Options: "-X|--method= -F|--field=upload -f|--raw-field= -H|--header= -q|--jq= --input=read"},
	{
		Names: "find",
		Options: "-delete -exec|-execdir|-ok|-okdir=text... -name= -iname= -path= -ipath= -regex= -newer= -type= -maxdepth= -mindepth= " +
			"-mtime= -mmin= -size= -perm= -user=",
	},
	{Names: "fd|fdfind|locate|tree|eza|stat|du|df|file|which|type|hash|whereis|man|tldr|help|tr|date|seq|expr|alias|printenv|ps|lsof"},
	{Names: "printf", Options: "-v=", Prints: printsFormat},
	{Names: "pwd", Prints: printsDir},
	{Names: "dirname", Prints: printsParents},
	{Names: "basename", Prints: printsNames},
	{Names: "realpath|readlink", Prints: printsPaths},
	{Names: "mktemp", Options: "-p|--tmpdir= -t=", Prints: printsTemp},
	{Names: "read|mapfile|readarray", Options: "-a= -d= -n= -N= -p= -u= -r", Prints: printsNothing},
	{Names: "set", Options: "+o= +e +u +x +a -o=", Prints: printsNothing},
	{Names: "shopt", Options: "-s", Prints: printsNothing},
	{Names: "kill|pkill|pgrep|killall|pidof", Options: "-s|--signal="},
	{Names: "ssh|sftp|ssh-add|ssh-keygen", Options: "-i= -o= -F= -p= -l= -J= -L= -R= -D= -f"},
	{Names: "perimeter", Options: "--root=dir -f|--file= --harness= --profile= --task= --var= -h|--help"},
}
