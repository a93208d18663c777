// The data that html.cpp writes into the page. Times are nanoseconds, null is "not known", and a
// position of -1 is "none".

/**
 * @typedef {object} Model
 * @property {string} title
 * @property {number} start
 * @property {number} end
 * @property {boolean} cutToTime
 * @property {string} cutToScope
 * @property {number} eventCount
 * @property {number} maxEvents
 * @property {number} grain Neighbours within this time are merged; 0 if none are.
 * @property {string[]} names
 * @property {Label[]} labels
 * @property {Group[]} groups
 * @property {Process[]} processes
 */

/**
 * What many events have in common.
 * @typedef {object} Label
 * @property {"scope" | "join" | "call" | "operation" | "queued" | "step"} type
 * @property {string} tint
 * @property {number} name
 * @property {number} group
 * @property {Record<string, string | number | number[]>} facts
 */

/**
 * A row of the summary or scope tables. Scopes come depth first.
 * @typedef {object} Group
 * @property {"operation" | "call" | "scope"} type
 * @property {string} name
 * @property {number | null} calls
 * @property {number | null} total
 * @property {{min: number, max: number, counts: number[]} | null} histogram
 * @property {boolean} [partial] Only the first calls of this getter were recorded.
 * @property {string} [kind]
 * @property {string} [backend]
 * @property {number | null} [mean]
 * @property {number | null} [median]
 * @property {number | null} [min]
 * @property {number | null} [max]
 * @property {number | null} [bytes]
 * @property {number} [parent]
 * @property {number | null} [gpu]
 * @property {number | null} [busy]
 * @property {number | null} [span]
 * @property {number} [kernels]
 * @property {number} [copies]
 */

/**
 * @typedef {object} Track
 * @property {string} heading
 * @property {string} name
 * @property {"path" | "stack" | "beside" | "running" | "queued" | "untimed" | "counter" | "bytes"} kind
 * @property {number[]} sizes The events of each row, or the points of a counter.
 */

/**
 * @typedef {{cause: string, causeName: string, name: string, time: number}} PathTime
 * @typedef {{code: string, title: string, stake: number, name: string, scope: string,
 *   evidence: string, fix: string}} Finding
 * @typedef {{name: string, time: number | null, replayed: boolean, flopRate: number | null,
 *   byteRate: number | null, intensity: number | null, roof: string | null, share: number | null,
 *   declared: boolean, missing: string[]}} RooflinePoint
 * @typedef {{path: string[], share: number}} SlotNode
 * @typedef {{name: string, time: number | null, dominant: string, explanation: string,
 *   nodes: SlotNode[]}} SlotTree
 */

/**
 * @typedef {object} Process
 * @property {string} title
 * @property {Track[]} tracks
 * @property {boolean} complete
 * @property {boolean} lacksEvents Some windows kept only totals.
 * @property {string[]} notes
 * @property {string} ownCost Empty if it is not known.
 * @property {string} verdict
 * @property {number} pathTime
 * @property {PathTime[]} causes
 * @property {PathTime[]} longest
 * @property {number} selectedTime
 * @property {{device: string, busy: number}[]} loads
 * @property {Finding[]} advice
 * @property {string | null} roofline An SVG document.
 * @property {RooflinePoint[]} standings
 * @property {SlotTree[]} slots
 */

/** @typedef {{start: number, end: number}} TimeRange */

export {};
