name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/test.yaml

  release:
    needs: test
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: write
      packages: write
    env:
      PUBLISH_TO_NPM: ${{ secrets.NPM_TOKEN != '' }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: "24"
          registry-url: https://registry.npmjs.org
          package-manager-cache: false
      - uses: azure/setup-helm@v4
      - uses: docker/setup-qemu-action@v3
      - uses: docker/setup-buildx-action@v3

      - name: Check that the tag is the package's version
        run: |
          version=$(node -p "require('./package.json').version")
          if [ "$GITHUB_REF_NAME" != "v$version" ]; then
            echo "::error::The tag is $GITHUB_REF_NAME, but package.json says $version."
            exit 1
          fi
          {
            echo "VERSION=$version"
            echo "REPOSITORY=${GITHUB_REPOSITORY,,}"
            echo "OUT=$RUNNER_TEMP/release"
          } >> "$GITHUB_ENV"

      - name: Make the chart, the manifests and the package
        run: |
          deploy/release.sh ghcr.io "$REPOSITORY" "$OUT"
          npm ci
          npm pack --pack-destination "$OUT"
          cd "$OUT"
          sums=$(sha256sum -- *)
          echo "$sums" > SHA256SUMS

      - uses: docker/login-action@v3
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}

      - name: Push the image
        uses: docker/build-push-action@v6
        with:
          context: .
          platforms: linux/amd64,linux/arm64
          push: true
          sbom: true
          tags: ghcr.io/${{ env.REPOSITORY }}:${{ env.VERSION }}
          labels: |
            org.opencontainers.image.source=${{ github.server_url }}/${{ github.repository }}
            org.opencontainers.image.revision=${{ github.sha }}
            org.opencontainers.image.version=${{ env.VERSION }}

      - name: Push the chart
        run: helm push "$OUT/seatkeeper-chart.tgz" "oci://ghcr.io/${REPOSITORY%/*}/charts"

      - name: Publish the package
        if: env.PUBLISH_TO_NPM == 'true'
        run: npm publish "$OUT/seatkeeper-$VERSION.tgz"
        env:
          NODE_AUTH_TOKEN: ${{ secrets.NPM_TOKEN }}

      - name: Create the release
        run: gh release create "$GITHUB_REF_NAME" "$OUT"/* --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
