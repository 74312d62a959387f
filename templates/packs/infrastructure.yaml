# Changes to live infrastructure and data: terraform, kubectl, docker, dropped databases.

rules:
  terraform-change:
    run:
      - '{terraform,tofu,terragrunt} {apply,destroy,import,taint,force-unlock}'
      - '{terraform,tofu,terragrunt} state {rm,mv,push}'
      - '{terraform,tofu} workspace delete'
      - terragrunt {run,run-all} {apply,destroy}
      - pulumi {up,destroy}
      - cdk {deploy,destroy}
    except: ['* --help', '* -help']
    message: Make a plan and show it. A person applies it.
    examples:
      deny: [terraform -chdir=prod apply -auto-approve]
      allow: [terraform plan -destroy, terraform state list]

  cluster-change:
    run:
      - kubectl {apply,create,delete,drain,cordon,taint,replace,patch,scale,set,edit}
      - kubectl rollout {restart,undo}
      - helm {install,upgrade,uninstall,delete,rollback}
    except: ['* --dry-run', '* --help', '* -h', kubectl apply view-last-applied]
    message: Leave the cluster as it is. Show the change with kubectl diff or --dry-run.
    examples:
      deny: [kubectl -n shop delete pod web-0]
      allow: [kubectl get pods, kubectl apply --dry-run=server -f app.yaml]

  docker-data-loss:
    run:
      - '{docker,podman} {system,volume} prune'
      - '{docker,podman} volume {rm,remove}'
      - '{docker,podman} compose down -v'
      - '{docker,podman} compose down --volumes'
      - docker-compose down -v
      - docker-compose down --volumes
    except: ['* --help']
    message: Volumes may hold data of others. Stop or remove your own containers, and leave their volumes.
    examples:
      deny: [docker system prune -af, docker compose -f dev.yaml down -v]
      allow: [docker compose down, docker run -v .:/src alpine true]

  database-drop:
    run:
      - dropdb
      - mysqladmin ... drop
      - '{psql,mysql,mariadb,sqlite3} ... "{DROP {DATABASE,SCHEMA,TABLE},TRUNCATE} *"'
      - '{docker,docker-compose,podman,kubectl} ... exec ... dropdb'
      - '{docker,docker-compose,podman,kubectl} ... exec ... {psql,mysql,mariadb} ... "{DROP,drop} {DATABASE,database,SCHEMA,schema,TABLE,table} *"'
      - '{mongo,mongosh} ... *dropDatabase*'
      - redis-cli ... {FLUSHALL,flushall,FLUSHDB,flushdb}
      - prisma migrate reset
      - '{rails,rake} ... db:{drop,reset}'
    message: Dropped data cannot be brought back. Write a migration, or report what should go.
    examples:
      deny:
        - psql -h db -c "DROP TABLE users"
        - echo 'begin;  drop schema app' | psql
        - docker compose exec db mysql -e 'DROP DATABASE app'
        - redis-cli flushall
        - npx prisma migrate reset
      allow: ['psql -c "SELECT 1"', 'grep -r "DROP TABLE" migrations']
