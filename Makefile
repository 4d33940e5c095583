PYTHON ?= python$(shell cat .python-version)
PORT ?= 8080
VARIANT ?= cuda
BIN := .venv/bin

.PHONY: serve test lint mar train bench loadtest image image-check up down java

serve: java  ## ARGS="--format legacy" passes options on
	exec $(BIN)/contract-parser serve --model-store model_store --port $(PORT) $(ARGS)

test: java
	$(BIN)/pytest $(ARGS)

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

mar: .venv/installed
	$(BIN)/contract-parser archive --model-store model_store

train: .venv/installed  ## DATA=folder adds to corpus/
	$(BIN)/contract-parser train $(DATA) corpus --schema laya_core/schemas/contract_parser.yaml --out runs/contract_parser $(ARGS)

bench: java .venv/peers  ## TEXTS="a.jsonl b.jsonl" holds the contracts to time
	$(BIN)/python -m benchmarks.speed $(TEXTS) $(ARGS)

option = $(if $(2),--$(1) $(2))

loadtest: .venv/installed  ## docs/load-testing.md lists the variables
	$(BIN)/python -m loadtest --url $(or $(URL),http://127.0.0.1:$(PORT)) $(if $(SEARCH),--search) \
	  $(call option,texts,$(TEXTS)) $(call option,duration,$(DURATION)) $(call option,users,$(USERS)) \
	  $(call option,rate,$(RATE)) $(call option,max-p99-ms,$(MAX_P99_MS)) $(call option,min-qps,$(MIN_QPS)) \
	  $(call option,hourly-price,$(HOURLY_PRICE)) $(call option,baseline,$(BASELINE)) \
	  $(call option,processes,$(PROCESSES)) $(call option,out,$(OUT)) $(ARGS)

image:
	docker build -f docker/Dockerfile --build-arg VARIANT=$(VARIANT) $(BUILD_ARGS) -t contract-parser:$(VARIANT) .

image-check:  ## the cpu variant, unless VARIANT is given
	docker/check-image.sh

up: image docker/secrets/api_key docker/secrets/grafana_password
	docker compose -f docker/compose.yaml up --detach --wait

down:
	docker compose -f docker/compose.yaml down

# The folder keeps other users out. The files are readable, because each container runs as its own user.
docker/secrets/%:
	mkdir -p -m 700 $(@D)
	od -An -N24 -tx1 /dev/urandom | tr -d ' \n' > $@
	chmod 644 $@

java: .venv/installed
	@$(BIN)/python -m laya_core.serving.java

.venv/peers: | .venv/installed
	$(BIN)/pip install --quiet --target $@ openvino==2026.5.1 nncf==3.5.0

.venv/installed: pyproject.toml
	@command -v $(PYTHON) >/dev/null || { echo "$(PYTHON) is needed; name its path with: make PYTHON=..." >&2; exit 1; }
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	@touch $@
