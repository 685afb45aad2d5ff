#!/bin/sh
# What checks the console: TypeScript, Biome, and Playwright with Debian's Chromium.
set -eu
dir="$BANCADA_TOOLS/console"
node="$dir/node"
[ -x "$node/bin/node" ] || micromamba create -y -q -p "$node" -c conda-forge nodejs=22
[ -e "$dir/node_modules/.bin/tsc" ] ||
	PATH="$node/bin:$PATH" npm install --silent --no-fund --no-audit --ignore-scripts --prefix "$dir" \
		@biomejs/biome@2.6.11 openapi-typescript@7.13.0 playwright-core@1.64.1 typescript@5.9.3

if command -v chromium >/dev/null || [ -x "$dir/chromium" ]; then exit 0; fi

# The packages are unpacked here, which needs no root and leaves the system's package lists alone.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work/lists/partial" "$work/archives/partial" "$work/root"
apt() {
	apt-get -qq -o Debug::NoLocking=1 -o APT::Sandbox::User="$(id -un)" \
		-o Dir::State::lists="$work/lists" -o Dir::Cache="$work" "$@"
}
apt update
apt install -y --download-only --reinstall --no-install-recommends chromium chromium-common fonts-dejavu-core
for deb in "$work"/archives/*.deb; do dpkg -x "$deb" "$work/root"; done
rm -rf "$dir/debian"
mv "$work/root" "$dir/debian"
echo '<fontconfig><dir prefix="relative">usr/share/fonts</dir><cachedir prefix="relative">cache</cachedir></fontconfig>' \
	>"$dir/debian/fonts.conf"
cat >"$dir/chromium" <<'EOF'
#!/bin/sh
root="$(dirname "$0")/debian"
arch="$(uname -m)-linux-gnu"
export LD_LIBRARY_PATH="$root/usr/lib/$arch:$root/lib/$arch:$root/usr/lib/$arch/pulseaudio" FONTCONFIG_FILE="$root/fonts.conf"
exec "$root/usr/lib/chromium/chromium" "$@"
EOF
chmod +x "$dir/chromium"
