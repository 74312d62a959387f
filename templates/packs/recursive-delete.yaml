# Recursive deletes outside the checkout and the folders for temporary files.

rules:
  recursive-delete:
    run: [rm -r <outside>, rimraf <outside>, find -delete <outside>]
    message: Delete trees only below this checkout or a temporary folder. Report anything else that should go.
    examples:
      deny: [rm -rf ~, cd .. && rm -r other, rm -rf /tmp, find /srv -name '*.log' -delete, 'find ~ -name dist -exec rm -r {} +']
      allow: [rm -rf node_modules, rm -rf /tmp/build, find . -name '*.pyc' -delete]
