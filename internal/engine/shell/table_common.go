package shell

// unlisted stands for a program that no table lists.
var unlisted = Program{Operands: "--write|--fix|--in-place: edit...; any..."}

// What the value of an option is by custom, where the table leaves a program's
// arguments to a guess. Credentials that a program loads are never shown.
const (
	customaryText = "--exclude|--exclude-dir|--extend-exclude|--ignore|--ignore-dir|--ignore-glob|--ignore-pattern|--skip|--skip-files|" +
		"--message|--title|--description|--body|--reason|--grep|--filter|--query|--search|" +
		"--kubeconfig|--userconfig|--netrc-file|--homedir|--private-key|--identity-file"
	customaryOutput = "--output|--out|--outfile|--output-file|--out-file"
)

// commonPrograms are those that agents run most, and so are searched first.
var commonPrograms = []Program{
	{Names: "head|tail", Options: "-n|--lines= -c|--bytes= -s= --pid=", Operands: "read...", Prints: printsInput},
	{
		Names: "grep|egrep|fgrep|zgrep|ggrep",
		Options: "-e|--regexp= -f|--file=read -A|--after-context= -B|--before-context= -C|--context= -m|--max-count= " +
			"-d|--directories= -D= --include=glob --exclude= --exclude-dir= --exclude-from=read --label= --color|--colour[=] " +
			"--binary-files= -v|--invert-match",
		Operands: "-e|-f: search...; text search...",
		Prints:   printsMatches,
	},
	{Names: "cd|pushd|popd|true|false|:|test|[|export|local|declare|readonly|typeset|exit|return|sleep|wait|mkdir|unset|shift|trap", Prints: printsNothing},
	{Names: "echo", Prints: printsWords},
	{Names: "ls|which", Prints: printsOperands},
	{
		Names: "gh",
		Options: "-t|--title= -b|--body= -q|--jq= -R|--repo= -S|--search= -l|--label= -n|--notes= -m|--message= -X|--method= " +
			"-F|--body-file|--notes-file|--field=any --input=read --json= -B|--base= -H|--head= -L|--limit= -s|--state=",
		Operands: "subcommand; text text any...",
	},
	{
		Names:   "gh pr|gh issue|gh run",
		Options: "-t|--title= -b|--body= -q|--jq= -R|--repo= -F|--body-file=read",
	},
	{Names: "gh api|gh search", Options: "-X|--method= -F|--field=upload -f|--raw-field= -H|--header= -q|--jq= --input=read"},
	{
		Names:    "sed|gsed",
		Options:  "-e|--expression= -f|--file=read -i|--in-place[=] -l|--line-length=",
		Operands: "-i -e|-f: edit...; -i: text edit...; -e|-f: read...; text read...",
	},
	{Names: "go", Options: "-C=dir -run= -bench= -tags= -timeout= -count= -o=write", Operands: "subcommand; text any..."},
	{Names: "go test|go build|go vet|go list|go mod|go get|go doc", Options: "-run= -bench= -tags= -timeout= -count= -o=write"},
	{Names: "cat|tac", Operands: "read...", Prints: printsInput},
	{
		Names: "rg|ag|ack",
		Options: "-e|--regexp= -f|--file=read -g|--glob|--iglob=glob -t|--type= -T|--type-not= --type-add= -A|--after-context= " +
			"-B|--before-context= -C|--context= -m|--max-count= -r|--replace= -j|--threads= -M|--max-columns= -d|--max-depth= " +
			"-E|--encoding= --color= --colors= --sort= --sortr= --max-filesize= --ignore-file=read --ignore= --files " +
			"--pre= --pre-glob= --context-separator= --engine=",
		Operands: "--files: text...; -e|-f: search...; text search...",
	},
	{
		Names: "jq|yq|yq e|yq eval|yq eval-all|gojq|jaq",
		Options: "--arg=text,text --argjson=text,text --slurpfile=text,read --rawfile=text,read --indent= -f|--from-file=read " +
			"-i|--inplace|--in-place -o|--output-format= -p|--input-format= -I= --args|--jsonargs",
		Operands: "subcommand; --args: text...; -i: text edit...; -f: read...; text read...",
	},
}
