# The WebAssembly build and the page on it; see docs/playground.md. QUICK=1 builds without optimising.
PORT ?= 8000
PLAYGROUND_PACKAGES = playground/node_modules/.package-lock.json

.PHONY: wasm wasm-module test-wasm site playground test-playground test-charts bench-playground lint-playground picture

wasm:
	scripts/wasm dist

wasm-module:
	scripts/wasm

test-wasm: wasm-module all
	@scripts/setup test
	node --test playground/tests/library.test.js
	$(PYTHON) -m pytest -q tests/platforms -k 'wasm and not carried_on' $(ARGS)

site: wasm-module
	node playground/tools/site.js

playground: site
	node playground/tools/serve.js $(PORT)

test-playground: site
	@scripts/setup demo browser firefox spreadsheet
	npm --prefix playground test -- $(filter-out %/library.test.js,$(abspath $(wildcard playground/tests/*.test.js)))
	PLAYGROUND_BROWSER=firefox npm --prefix playground test -- $$(grep -l "'./visitor.js'" $(abspath playground/tests)/*.test.js)

# These need neither the module nor a browser.
test-charts: $(PLAYGROUND_PACKAGES)
	npm --prefix playground --silent test -- --test-reporter=dot tests/chart.test.js

bench-playground: site
	@scripts/setup browser
	node playground/tools/timing.js

picture: site
	@scripts/setup browser picture
	node playground/tools/picture.js build-wasm/playground.png
	pngquant --force --nofs --strip --output docs/playground.png build-wasm/playground.png

lint-playground: $(PLAYGROUND_PACKAGES)
	npm --prefix playground run --silent lint

$(PLAYGROUND_PACKAGES): playground/package-lock.json
	@scripts/setup npm
	npm --prefix playground ci --ignore-scripts --no-audit --no-fund
	@touch $@

build-emscripten/bin/emcc:
	@command -v micromamba >/dev/null || { echo "Please install micromamba, which fetches Emscripten" >&2; exit 1; }
	@echo "Installing Emscripten into build-emscripten"
	micromamba create --quiet --yes --prefix $(abspath build-emscripten) --channel conda-forge emscripten=4.0.9
