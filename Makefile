# docs/contributing.md describes these targets.
LAB := node --import tsx test/lab/main.ts
BENCH := node --import tsx test/bench
VITEST := node_modules/.bin/vitest run
MODULES := node_modules/.package-lock.json

.PHONY: test machine check test-unit test-packaging test-broker test-matrix test-e2e test-releases test-upgrade demo bench lab-up lab-install lab-down
.NOTPARALLEL:

test: machine check
	$(VITEST) --project unit --project packaging --maxWorkers 2
	$(VITEST) --project broker --maxWorkers 2
	$(VITEST) --project matrix
	$(LAB) run -- $(VITEST) --project 'e2e*'

# Names all that is missing, before anything that takes long.
machine: $(MODULES)
	@$(LAB) check

check: $(MODULES)
	npm run lint
	npm run typecheck

test-unit test-packaging test-broker: test-%: $(MODULES)
	$(VITEST) --project $*

test-matrix: $(MODULES)
	MATRIX=full $(VITEST) --project matrix

# On the lab that lab-up left running. FILES narrows the run.
test-e2e: $(MODULES)
	MATRIX=full .lab/unrouted $(VITEST) --project 'e2e*' $(FILES)

# On that lab too: the broker suite, and a rollout, a hold and a scale-down, on older releases of Apache Kafka.
RELEASES := 3.9.1 3.3.1 2.4.1
test-releases: $(MODULES)
	for release in $(RELEASES); do \
	  export SEATKEEPER_KAFKA_VERSION=$$release; \
	  $(VITEST) --project broker && .lab/unrouted $(VITEST) --project e2e older-kafka || exit; \
	done

# On that lab too: from the image and chart of an earlier commit, FROM, with consumers running.
test-upgrade: $(MODULES)
	node --import tsx test/upgrade/load.ts
	.lab/exec $(VITEST) --project upgrade

# BROKER=kafka uses Apache Kafka; KEEP=1 leaves the cluster up.
demo: $(MODULES)
	@npm run --silent build
	@node --import tsx test/demo/main.ts $(if $(BROKER),--broker $(BROKER)) $(if $(KEEP),--keep)

# The operator's benchmark leaves 10,000 pods behind, so it goes last on the lab.
bench: $(MODULES)
	$(BENCH)/sidecar/main.ts
	$(BENCH)/simulate/main.ts
	$(BENCH)/large-rollout.ts
	$(BENCH)/heartbeats.ts
	$(LAB) run -- sh -ec 'for each in injection disruption/main spares/main operator/main; do $(BENCH)/$$each.ts; done'

lab-up lab-install lab-down: lab-%: $(MODULES)
	@$(LAB) $*

$(MODULES): package-lock.json
	npm ci --no-audit --no-fund
