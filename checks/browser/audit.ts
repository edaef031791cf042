import { join } from "node:path";
import axe from "axe-core";
import type { Page } from "playwright-core";
import { expect } from "vitest";
import { PHONE } from "./world.ts";

const SIZES = { wide: { width: 1280, height: 900 }, phone: PHONE };
/** Contrast depends on the theme, and the layout on the width. */
const CHECKED = ["wide-light", "phone-dark"];

/** Whatever reaches past the side of the screen, or scrolls sideways. The editor's text may. */
function overflowing(): string[] {
  return [
    ...document.querySelectorAll(
      "html, body *:not(textarea, input, select, svg *, .stacking thead, .stacking thead *)",
    ),
  ]
    .filter((element) => {
      const scrolls = element.scrollWidth > element.clientWidth + 1 && getComputedStyle(element).overflowX === "auto";
      return scrolls || element.getBoundingClientRect().right > innerWidth + 1;
    })
    .map((element) => `${element.tagName}.${element.className}`);
}

/** Holds the page as it stands to axe's rules and the screen's width. SPOTKEEPER_SCREENSHOTS names a folder for pictures. */
export async function audit(page: Page, name: string): Promise<void> {
  const folder = process.env.SPOTKEEPER_SCREENSHOTS;
  const before = page.viewportSize();
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
  for (const [size, viewport] of Object.entries(SIZES)) {
    for (const colorScheme of ["light", "dark"] as const) {
      const look = `${size}-${colorScheme}`;
      if (!folder && !CHECKED.includes(look)) continue;
      await page.setViewportSize(viewport);
      await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
      const fullPage = (await page.locator("dialog[open]").count()) === 0;
      if (folder) await page.screenshot({ path: join(folder, `${name}-${look}.png`), fullPage });
      if (!CHECKED.includes(look)) continue;
      const { violations } = await page.evaluate<axe.AxeResults>("axe.run({ resultTypes: ['violations'] })");
      const faults = violations.flatMap(({ id, nodes }) =>
        nodes.map((node) => `${id}: ${node.target} ${node.failureSummary}`),
      );
      expect.soft([...faults, ...(await page.evaluate(overflowing))], `${name}, ${look}`).toEqual([]);
    }
  }
  if (before) await page.setViewportSize(before);
}
