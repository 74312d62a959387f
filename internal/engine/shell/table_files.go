package shell

const tarNames = "tar|gtar|bsdtar"

// filePrograms read or change files.
var filePrograms = []Program{
	{Names: "sort", Options: "-o|--output=write -k|--key= -t|--field-separator= -S= -T=", Operands: "read...", Prints: printsInput},
	{Names: "uniq", Options: "-f= -s= -w=", Operands: "read write", Prints: printsInput},
	{Names: "cut|paste", Options: "-d|--delimiter= -f|--fields= -c|--characters= -b|--bytes=", Operands: "read..."},
	{Names: "rm|unlink|trash|trash-put|trash-cli|rimraf|del-cli", Options: "-r|-R|--recursive -f|--force -d|--dir", Operands: "remove..."},
	{Names: "tee|sponge", Options: "-a|--append", Operands: "write...", Prints: printsInput},
	{Names: "touch|truncate|shred|rmdir", Options: "-r|--reference= -d|--date= -t= -s|--size= -n=", Operands: "write..."},
	{
		Names:    "cp|ln|install|gcp",
		Options:  "-t|--target-directory=target -T|--no-target-directory -S|--suffix= -m|--mode= -o|--owner= -g|--group= -r|-R|-a|--recursive|--archive",
		Operands: "-t: copy...; copy... target",
	},
	{
		Names:    "mv|gmv",
		Options:  "-t|--target-directory=target -T|--no-target-directory -S|--suffix=",
		Operands: "-t: move...; move... target",
	},
	{
		Names:    "awk|gawk|mawk|nawk",
		Options:  "-F|--field-separator= -v|--assign= -f|--file=read -e|--source=code -i|--include=",
		Operands: "-i -f|-e: edit...; -i: code edit...; -f|-e: read...; code read...",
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
		Names: tarNames,
		Options: "-f|--file=any -C|--directory=dir -T|--files-from=read -X|--exclude-from=read --exclude=exclude --transform= " +
			"-x|--extract|--get -t|--list -O|--to-stdout",
		Operands: "-x -O: read...; -x: write...; -t: text...; pack...",
	},
	{Names: "zip", Options: "-r|--recurse-paths -x|--exclude=exclude... -i|--include=text... -P=", Operands: "-r: write pack...; write read..."},
	{Names: "gzip|bzip2|xz|zstd", Options: "-c|--stdout -k|--keep", Operands: "-c|-k: read...; edit..."},
	{Names: "dd", Options: "if=read of=write"},
	{
		Names: "rsync",
		Options: "-e|--rsh= -f|--filter= -r|-a|--recursive|--archive --exclude=exclude --include= --exclude-from=read --include-from=read --files-from=read " +
			"--chmod= --chown= --rsync-path= --out-format= --log-file=write --usermap= --groupmap= -n|--dry-run --delete --remove-source-files",
		Operands: "-n: text...; --remove-source-files: move... target; copy... target",
	},
	{Names: "scp", Options: "-i= -o= -F= -P= -J= -c= -l= -S= -r|--recursive", Operands: "copy... target"},
	{Names: "vi|vim|nvim|nano|emacs|ed|ex|dos2unix", Options: "-c=", Operands: "edit..."},
	{Names: "prettier|gofmt|shfmt", Options: "-w|--write", Operands: "-w: edit...; any..."},
	{Names: "unzip", Options: "-d= -x=text... -l -p", Operands: "-p: read...; -l|-d: read; read write..."},
	{Names: "json.tool", Options: "--indent=", Operands: "read write"},
	{Names: "rename", Options: "-n|--no-act|--nono", Operands: "-n: text...; text move..."},
	{Names: "Remove-Item", Operands: "remove..."},
	{Names: "Set-Content|Add-Content|Clear-Content|Out-File", Options: "-Value= -Encoding=", Operands: "write"},
	{Names: "sd", Operands: "text text edit..."},
	{Names: "patch", Options: "-i|--input=patch -p= -d|--directory=dir -o|--output=write --dry-run", Operands: "--dry-run: text...; -i: write; patch"},
	{Names: "apply_patch|applypatch", Operands: "patch"},
	{Names: "psql", Options: "-c|--command=sql -f|--file=read -h|--host= -p|--port= -U|--username= -d|--dbname=", Operands: "any..."},
	{Names: "mysql|mariadb", Options: "-e|--execute=sql -h|--host= -u|--user= -p|--password[=]", Operands: "any..."},
	{Names: "sqlite3", Options: "-cmd=sql -init=read -separator=", Operands: "any sql..."},
	{Names: "venv|virtualenv|uv venv", Operands: "write..."},
}
