# Publishing packages, images and releases.

rules:
  publishing:
    run:
      - '{npm,pnpm,yarn,bun} {publish,unpublish,deprecate}'
      - yarn ... npm publish
      - yarn workspace * publish
      - '{cargo,poetry,uv,hatch,flit,pdm,deno,jsr,lerna,changeset,vsce} publish'
      - cargo yank
      - cargo +* publish
      - semantic-release
      - twine upload
      - gem {push,yank}
      - dotnet nuget push
      - '{mvn,mvnw} ... deploy'
      - '{gradle,gradlew} ... {,*:}publish'
      - '{docker,podman,helm} push'
      - '{docker,podman} {image,compose,manifest} push'
      - docker build --push
      - docker buildx --push
      - gh release {create,upload,edit,delete}
      - goreleaser release !--snapshot
    except: ['* --dry-run', cargo -n, '* --help', '* -h']
    message: A release cannot be taken back, so a person or CI makes it. Check yours with a dry run, and report that it is ready.
    examples:
      deny: [npm publish --access public, python3 -m twine upload dist/*, docker buildx build --push ., ./gradlew :lib:publish]
      allow: [npm publish --dry-run, npm pack, gh release view, docker run app sync --push]
