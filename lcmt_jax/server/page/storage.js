// Keeps values in the browser, which may be full or may forbid it.

export function stored(name, area = "localStorage") {
  try {
    return JSON.parse(window[area].getItem(`lcmt.${name}`));
  } catch {
    return null;
  }
}

/** Returns whether the value was kept. If it was not, neither is the one before it. */
export function store(name, value, area = "localStorage") {
  try {
    window[area].removeItem(`lcmt.${name}`);
    if (value !== null) window[area].setItem(`lcmt.${name}`, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}
