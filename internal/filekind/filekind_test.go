package filekind_test

import (
	"strings"
	"testing"

	"felipe/internal/filekind"
)

func TestOf(t *testing.T) {
	for want, files := range map[filekind.Kind]string{
		filekind.Test: `src/total_test.go web/cart.test.ts web/cart.spec.tsx a.test.mjs tests/test_rates.py
			tests/helpers.py shop/tests.py conftest.py spec/order_spec.rb spec/support/login.rb test/models/user_test.rb
			app/src/test/java/Cart.java src/CartTest.java app/src/androidTest/Cart.kt Shop.Tests/Cart.cs
			ShopUITests/Launch.swift Tests/Shop/Cart.swift src/__tests__/cart.js src/app/__tests__/page.tsx
			src/app/cart.spec.ts e2e/pages/login.ts pkg/testdata/input.json lib/cart_test.exs base/url_unittest.cc
			crates/core/tests/parse.rs integration_tests/run.sh src/main/window.test.ts`,
		filekind.Documentation: `README.md README readme.txt docs/guide.md docs/api.mdx docs/a.txt CHANGELOG.md NEWS
			web/README.MD guide.rst docs/img/start.png Docs/flow.SVG site/src/content/docs/intro.mdx
			docs/rules/no-eval.md docs/templates/intro.md src/agents/README.md docs/testing.md`,
		filekind.Lock: `package-lock.json web/yarn.lock pnpm-lock.yaml Cargo.lock go.sum poetry.lock uv.lock
			Gemfile.lock gemfiles/rails_7.gemfile.lock composer.lock bun.lockb tests/app/package-lock.json
			.terraform.lock.hcl`,
		filekind.Snapshot: `web/cart.snap web/__snapshots__/cart.test.ts.snap tests/__snapshots__/api.ambr
			testdata/help.golden tests/Cart.Total.verified.txt src/__snapshots__/page.html`,
		filekind.Code: `src/contest.go src/latest/index.ts src/lock.go src/snapshot.ts src/docs/render.ts docs/conf.py
			src/ab-test.ts src/attest.py src/Contest.java src/ABTest.java Contests/Entry.cs
			src/main/java/shop/SpeedTest.java
			src/testing/clock.go testimonials/list.ts app/api/test/route.ts src/pages/tests/index.tsx test.sh
			spec/openapi.yaml api.spec.yaml .github/workflows/test.yml .github/actions/test/action.yml
			skills/deploy/SKILL.md .github/copilot-instructions.md docs/AGENTS.md tests/CLAUDE.md GEMINI.md
			.claude/commands/ship.md .cursor/rules/go.mdc plugin/agents/reviewer.md src/prompts/system.txt
			review.prompt.md docs/llms.txt requirements.txt docs/requirements/dev.txt docs/CMakeLists.txt
			src/pages/pricing.mdx mail/templates/welcome.md src/assets/logo.png src/docs/logo.png docs/build.jar
			docs/index.html LICENSE history.go src/changelog.py deploy.lock go.mod package.json my-package-lock.json
			src/__snapshots__/load.js snapshots/restore.sql docs test`,
	} {
		for file := range strings.FieldsSeq(files) {
			if got := filekind.Of(file); got != want {
				t.Errorf("%s is %v, want %v", file, got, want)
			}
		}
	}
}

func TestIsChangelog(t *testing.T) {
	for want, files := range map[bool]string{
		true: `CHANGELOG.md web/CHANGELOG ChangeLog debian/changelog CHANGES.rst CHANGES-1.2 NEWS History.md
			docs/changelog.mdx CHANGELOG_V2.txt HISTORY.rdoc news.txt NEWS.org CHANGES.textile Changes.pod
			changelog.org ChangeLog.old scripts/CHANGELOG bin/NEWS`,
		false: `history.go CHANGELOG.py CHANGES.json History.tsx NEWS.html newsletter.md changeset.md bin/changelog
			history changelog/parse.md README.md OLD_CHANGELOG.md scripts/changelog zones/news.example.org`,
	} {
		for file := range strings.FieldsSeq(files) {
			if filekind.IsChangelog(file) != want {
				t.Errorf("IsChangelog(%q) = %v", file, !want)
			}
		}
	}
}
