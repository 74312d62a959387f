package shell

// unlisted stands for a program that no table lists.
var unlisted = Program{
	Options:  "--exclude= --exclude-dir= --ignore= --ignore-pattern= --message= --title= --description= --output=write --out=write",
	Operands: "any...",
}

// filePrograms read or change files. The tables are searched in order, so the
// programs that agents run most come first.
var filePrograms = []Program{
	{Names: "head|tail", Options: "-n|--lines= -c|--bytes= -s= --pid=", Operands: "read...", Prints: printsInput},
	{
		Names: "grep|egrep|fgrep|zgrep|ggrep",
		Options: "-e|--regexp= -f|--file=read -A|--after-context= -B|--before-context= -C|--context= -m|--max-count= " +
			"-d|--directories= -D= --include=glob --exclude= --exclude-dir= --exclude-from=read --label= --color|--colour[=]",
		Operands: "-e|-f: search...; text search...",
	},
	{
		Names:    "sed|gsed",
		Options:  "-e|--expression= -f|--file=read -i|--in-place[=] -l|--line-length=",
		Operands: "-i -e|-f: edit...; -i: text edit...; -e|-f: read...; text read...",
	},
	{Names: "cat|tac", Operands: "read...", Prints: printsInput},
	{
		Names: "rg|ag|ack",
		Options: "-e|--regexp= -f|--file=read -g|--glob|--iglob=glob -t|--type= -T|--type-not= --type-add= -A|--after-context= " +
			"-B|--before-context= -C|--context= -m|--max-count= -r|--replace= -j|--threads= -M|--max-columns= -d|--max-depth= " +
			"-E|--encoding= --color= --colors= --sort= --sortr= --max-filesize= --ignore-file=read --ignore= --files",
		Operands: "--files: text...; -e|-f: search...; text search...",
	},
	{
		Names: "jq|yq|gojq|jaq",
		Options: "--arg=text,text --argjson=text,text --slurpfile=text,read --rawfile=text,read --indent= -f|--from-file=read " +
			"-i|--inplace|--in-place -o|--output-format= --args|--jsonargs",
		Operands: "--args: text...; -i: text edit...; -f: read...; text read...",
	},
	{Names: "sort", Options: "-o|--output=write -k|--key= -t|--field-separator= -S= -T=", Operands: "read...", Prints: printsInput},
	{Names: "uniq", Options: "-f= -s= -w=", Operands: "read write", Prints: printsInput},
	{Names: "cut|paste", Options: "-d|--delimiter= -f|--fields= -c|--characters= -b|--bytes=", Operands: "read..."},
	{Names: "rm|rmdir|unlink|trash|trash-put|rimraf", Options: "-r|-R|--recursive -f|--force -d|--dir", Operands: "remove..."},
	{Names: "tee|sponge", Operands: "write...", Prints: printsInput},
	{Names: "touch|truncate|shred", Options: "-r|--reference= -d|--date= -t= -s|--size= -n=", Operands: "write..."},
	{
		Names:    "cp|ln|install|gcp",
		Options:  "-t|--target-directory=target -T|--no-target-directory -S|--suffix= -m|--mode= -o|--owner= -g|--group= -r|-R|--recursive",
		Operands: "-t: copy...; copy... target",
	},
	{
		Names:    "mv|gmv",
		Options:  "-t|--target-directory=target -T|--no-target-directory -S|--suffix=",
		Operands: "-t: move...; move... target",
	},
	{
		Names:    "awk|gawk|mawk|nawk",
		Options:  "-F|--field-separator= -v|--assign= -f|--file=read -e|--source= -i|--include=",
		Operands: "-i -f|-e: edit...; -i: text edit...; -f|-e: read...; text read...",
	},
	{Names: "diff|sdiff|colordiff", Options: "-x|--exclude= -I= -L|--label= -U= --from-file=read --to-file=read", Operands: "read..."},
	{
		Names: "wc|nl|od|hexdump|strings|less|more|bat|comm|cmp|join|rev|fold|fmt|column|expand|base64|base32|zcat|" +
			"md5sum|sha1sum|sha256sum|sha512sum|shasum|cksum",
		Operands: "read...",
	},
	{Names: "chmod|chown|chgrp|chattr", Options: "-R|--recursive --reference= --from=", Operands: "--reference: write...; text write..."},
	{
		Names: "curl",
		Options: "-o|--output=write -T|--upload-file=read -K|--config=read -d|--data|--data-binary|--data-ascii|--data-urlencode|--json=upload " +
			"-F|--form=upload -H|--header=upload --data-raw= -X|--request= -u|--user= -A= -e= -w= -m= -b= -c=write -D=write",
		Operands: "any...",
	},
	{Names: "wget", Options: "-O|--output-document=write -o=write -i|--input-file=read --post-file=read --body-file=read --header="},
	{
		Names: "tar|gtar|bsdtar",
		Options: "-f|--file=any -C|--directory=dir -T|--files-from=read -X|--exclude-from=read --exclude= --transform= " +
			"-x|--extract|--get -t|--list",
		Operands: "-x: write...; -t: text...; read...",
	},
	{Names: "zip", Options: "-x|--exclude=text... -P=", Operands: "write read..."},
	{Names: "gzip|bzip2|xz|zstd", Options: "-c|--stdout -k|--keep", Operands: "-c|-k: read...; edit..."},
	{Names: "dd", Options: "if=read of=write"},
	{
		Names: "rsync",
		Options: "-e|--rsh= -f|--filter= --exclude= --include= --exclude-from=read --include-from=read --files-from=read " +
			"--chmod= --chown= --rsync-path= --out-format= --log-file=write --usermap= --groupmap= -n|--dry-run --delete",
		Operands: "copy... target",
	},
	{Names: "scp", Options: "-i= -o= -F= -P= -J= -c= -l= -S=", Operands: "copy... target"},
	{Names: "vi|vim|nvim|nano|emacs|ed|ex|dos2unix", Options: "-c=", Operands: "edit..."},
	{Names: "sd", Operands: "text text edit..."},
	{Names: "patch", Options: "-i|--input=patch -p= -d|--directory=dir -o|--output=write --dry-run", Operands: "--dry-run: text...; -i: write; patch"},
	{Names: "apply_patch|applypatch", Operands: "patch"},
	{Names: "venv|virtualenv|uv venv", Operands: "write..."},
}
