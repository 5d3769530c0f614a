#!/usr/bin/env bash
# Each format goes to the program that reads it in the field, with hostile text in the report.
#   usage: readers.sh CHECK_JSONSCHEMA
# shellcheck source=tests/install/common.sh
source "$(dirname "$0")/common.sh"
need "$1" xmllint promtool prometheus-node-exporter curl chromium
unpack
PATH=$prefix/bin:$PATH

cat >hostile.toml <<'END'
extends = "default"
[probes.command]
params.argv = ["sh", "-c", "printf '</div><script>document.title=1</script>\\033[2J]]> \\377 \\357\\277\\277 \"q\" | \\\\'; exit 1"]
params.fix = "<img src=x onerror=document.write(1)> & 'more'"
END
echo 'CUDA error: an illegal memory access was encountered <b>bold</b>' >job.log
mkdir textfiles
simulate() { probehost-sim "$1" --set latency.scale=0 -- probehost "${@:2}" >/dev/null || [[ $? -eq 1 ]]; }
simulate gpu-corrupts-peers --profile hostile.toml --output r.json --output r.xml --output r.html --output textfiles/a.prom
simulate hgx-h100 triage job.log --output triage.json --output textfiles/b.prom

"$1" --schemafile "$prefix/share/probehost/schemas/report.schema.json" r.json triage.json
for format in junit:r.xml html:r.html prometheus:textfiles/a.prom; do
  { probehost report r.json --format "${format%:*}" || true; } | cmp - "${format#*:}"
done

[[ $(xmllint --xpath 'concat(count(//testcase), count(//failure), //testsuite/@failures)' r.xml) == 1133 ]]
[[ $(xmllint --xpath 'string(//testcase[@name="command"])' r.xml) == *"<script>document.title=1</script>"* ]]

promtool check metrics <textfiles/a.prom
promtool check metrics <textfiles/b.prom
port=$(free_port)
prometheus-node-exporter --collector.disable-defaults --collector.textfile \
  --collector.textfile.directory=textfiles --web.listen-address="127.0.0.1:$port" 2>exporter.log &
eventually curl -fsS --noproxy '*' -o scraped "http://127.0.0.1:$port/metrics"
grep -x 'node_textfile_scrape_error 0' scraped
grep -x 'probehost_node_fault{profile="hostile"} 1' scraped
grep -x 'probehost_node_fault{profile="default"} 0' scraped
grep -q '^probehost_measured_peer_bandwidth_bytes_per_second{' scraped
grep -q '^probehost_measured_temperature_celsius{' scraped
if grep -i 'level=error' exporter.log; then fail "node_exporter complained"; fi

browse() {
  HOME=$work chromium --headless --no-sandbox --disable-gpu --disable-quic --no-first-run --disable-background-networking \
    --disable-component-update --disable-sync --user-data-dir="$work/browser" --dump-dom "file://$work/$1" >dom.html 2>/dev/null
}
browse r.html
in_page() { xmllint --html --xpath "$1" dom.html 2>/dev/null; }
[[ $(in_page 'string(//title)') == "probehost: fail on "* ]]
[[ $(in_page 'count(//script | //img | //*[@src or @href or @onerror])') == 0 ]]
[[ $(in_page 'string(//body)') == *"<img src=x onerror=document.write(1)> & 'more'"* ]]
[[ $(in_page 'concat(count(//table[@class="heat"]), " ", count(//td[@class="gap"]))') == "3 42" ]]
[[ $(in_page 'count(//table[@class="timeline"]//tr)') == 11 ]]
probehost report triage.json --format html >healthy.html
[[ $(xmllint --html --xpath 'count(//polyline)' healthy.html 2>/dev/null) == 4 ]]

# A fleet, with a host whose name is markup.
for name in a b '<img src=x>'; do
  PROBEHOST_NODE_NAME=$name simulate h100 --profile hostile.toml --output "fleet/%h.json"
done
probehost report fleet --output fleet.prom --output fleet.html >/dev/null || [[ $? -eq 1 ]]
promtool check metrics <fleet.prom
browse fleet.html
[[ $(in_page 'count(//script | //img | //*[@src or @onerror])') == 0 ]]
[[ $(in_page 'count(//table[@class="nodes"]/tbody/tr)') == 3 && $(in_page 'count(//table[@class="rates"]//svg)') -gt 5 ]]
[[ $(in_page 'string(//body)') == *"<img src=x onerror=document.write(1)> & 'more'"* ]]
