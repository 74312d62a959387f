package shell

// textPrograms take text, or names of files whose contents they do not touch.
var textPrograms = []Program{
	{
		Names: "find",
		Options: "-delete -exec|-execdir|-ok|-okdir=text... -name= -iname= -path= -ipath= -regex= -newer= -samefile= -type= -maxdepth= -mindepth= " +
			"-mtime= -mmin= -size= -perm= -user=",
	},
	{Names: "npm pkg|locate|tree|eza|stat|du|df|file|type|hash|whereis|man|tldr|help|tr|date|seq|expr|alias|printenv|ps|lsof"},
	{Names: "exa|lsd|gls|gstat|lsattr|getfacl|namei|inotifywait|fswatch|whatis|apropos|yes|logger|Test-Path|Get-ChildItem|Write-Host|Write-Output"},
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
	{Names: "perimeter|perimeter-check", Options: "--root=dir -f|--file= --harness= --profile= --task= --var= -h|--help"},
}
