# A tag such as v0.2.0 publishes the image, and moves v0 to a commit whose action.yml pulls it instead of building it.
# The repository variable IMAGE_REGISTRY names GitHub's container registry. Make the package public after its first push.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]

permissions:
  contents: read

concurrency: release

jobs:
  check:
    uses: ./.github/workflows/ci.yml

  publish:
    needs: check
    runs-on: ubuntu-latest
    timeout-minutes: 45
    permissions:
      contents: write
      packages: write
    env:
      REGISTRY: ${{ vars.IMAGE_REGISTRY }}
    steps:
      - uses: actions/checkout@v7
      - name: Check that the tag is the package's version
        run: grep --fixed-strings "VERSION = \"${GITHUB_REF_NAME#v}\"" src/promptjury/common/__init__.py
      - uses: docker/setup-qemu-action@v3
      - uses: docker/setup-buildx-action@v3
      - name: Publish the image
        env:
          TOKEN: ${{ github.token }}
        run: |
          image="${REGISTRY:?Set the repository variable IMAGE_REGISTRY.}/${GITHUB_REPOSITORY,,}"
          docker login "$REGISTRY" --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          docker buildx build . --push --platform linux/amd64,linux/arm64 \
            --tag "$image:$GITHUB_REF_NAME" --tag "$image:${GITHUB_REF_NAME%%.*}" \
            --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" \
            --metadata-file "$RUNNER_TEMP/image.json"
          digest=$(jq --raw-output '."containerimage.digest"' "$RUNNER_TEMP/image.json")
          echo "IMAGE=$image@$digest" >>"$GITHUB_ENV"
      - name: Point the major tag at the image
        run: |
          docker logout "$REGISTRY"
          docker pull "$IMAGE" # as a user's runner will, with no login
          sed --in-place "s|image: Dockerfile|image: docker://$IMAGE|" action.yml
          git -c user.name='github-actions[bot]' -c user.email='github-actions[bot]@users.noreply.github.com' \
            commit action.yml --message "Use the image of $GITHUB_REF_NAME"
          git push --force origin "HEAD:refs/tags/${GITHUB_REF_NAME%%.*}"
