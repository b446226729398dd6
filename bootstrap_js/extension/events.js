// The two worlds of a page share nothing but DOM events.

export const FROM_PAGE = "reticle:from-page";
export const TO_PAGE = "reticle:to-page";
