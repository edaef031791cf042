import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";

const STORAGE_KEY = "spotkeeper-theme";

export function ThemePicker(): VNode {
  const [theme, setTheme] = useState(() => localStorage.getItem(STORAGE_KEY) ?? "system");
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
    localStorage.setItem(STORAGE_KEY, theme);
  }, [theme]);
  return (
    <select aria-label="Theme" class="quiet" value={theme} onChange={(event) => setTheme(event.currentTarget.value)}>
      <option value="system">System theme</option>
      <option value="light">Light</option>
      <option value="dark">Dark</option>
    </select>
  );
}
