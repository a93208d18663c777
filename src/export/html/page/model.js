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
 * @property {StackFrame[]} frames
 * @property {[caller: number, frame: number, callSite: number][]} stacks The last two are frames.
 * @property {Group[]} groups
 * @property {Totals} totals Over all processes.
 * @property {Job | null} job
 * @property {SampledKernel[]} sampled
 * @property {Record<string, string>} stalls The explanation of each stall in `sampled`.
 * @property {string[]} changedFiles
 * @property {Process[]} processes
 */

/**
 * What many events have in common.
 * @typedef {object} Label
 * @property {"scope" | "join" | "call" | "operation" | "queued" | "step" | "projected" |
 *   "waiting" | "packet"} type A step is one of the critical path, and a packet is HSA's.
 * @property {string} tint
 * @property {number} name
 * @property {string} [prefix]
 * @property {number} group
 * @property {Record<string, string | number | number[]>} facts
 */

/**
 * @typedef {{place: string, path: string, line: number}} Place The path is empty without a file.
 * @typedef {Place & {function: string, library: boolean}} StackFrame
 */

/**
 * A row of the tables of device work, API calls and scopes. Scopes come depth first.
 * @typedef {object} Group
 * @property {"operation" | "call" | "scope"} type
 * @property {string} name
 * @property {string} [short] A kernel's short name.
 * @property {string} [kind]
 * @property {string} [backend]
 * @property {number} [parent]
 */

/**
 * @typedef {object} Figures
 * @property {number} group
 * @property {number | null} calls
 * @property {number | null} total
 * @property {{min: number, max: number, counts: number[]} | null} histogram
 * @property {boolean} [partial] Only the first calls of this getter were recorded.
 * @property {number} [replayed] The calls whose times are from counter replay.
 * @property {number | null} [mean]
 * @property {number | null} [median]
 * @property {number | null} [min]
 * @property {number | null} [max]
 * @property {number | null} [bytes]
 * @property {number | null} [gpu]
 * @property {number | null} [busy]
 * @property {number | null} [span]
 * @property {number} [kernels]
 * @property {number} [copies]
 */

/**
 * @typedef {{name: string, calls: number, host: number | null, median: number | null,
 *   max: number | null, gpu: number | null, ownGpu: number | null, kernels: number}} Operator
 * @typedef {{figures: Figures[], operators: Operator[]}} Totals
 * @typedef {[scope: number, stack: number, group: number, time: number, count: number]} Launches
 */

/**
 * @typedef {object} Track
 * @property {string} heading
 * @property {string} name
 * @property {"path" | "stack" | "beside" | "running" | "waiting" | "projected" | "queued" |
 *   "untimed" | "packets" | "counter" | "bytes"} kind
 * @property {number[]} sizes The events of each row, or the points of a counter.
 */

/**
 * @typedef {{cause: string, causeName: string, name: string, time: number}} PathTime
 * @typedef {{verdict: string, time: number, bounds: {bound: string, time: number}[],
 *   collectiveTime: number, longest: PathTime[]}} CriticalPath
 * @typedef {TimeRange & {startUpTime: number, description: string, path: CriticalPath}} SteadyState
 * @typedef {{code: string, title: string, phase: string, stake: number, name: string,
 *   scope: string, site: StackFrame | null, evidence: string, fix: string}} Finding
 * @typedef {{name: string, time: number | null, calls: number, replayed: boolean,
 *   flopRate: number | null, byteRate: number | null, intensity: number | null,
 *   roof: string | null, share: number | null, declared: boolean, missing: string[]}} RooflinePoint
 * @typedef {{path: string[], share: number}} SlotNode
 * @typedef {{name: string, time: number | null, dominant: string, stall: string,
 *   explanation: string, nodes: SlotNode[]}} SlotTree
 */

/**
 * @typedef {{samples: number, share: number, stall: string, stallShare: number}} Samples
 * @typedef {Samples & Place & {text: string}} SampledLine
 * @typedef {Samples & {name: string, lines: SampledLine[], linesLeftOut: number}} SampledKernel
 */

/**
 * @typedef {TimeRange & {index: number, duration: number, host: number, busy: number,
 *   kernels: number, mark: string, detail: string}} Step
 * @typedef {PathTime & {step: number, where: string, usual: number}} StepDifference
 * @typedef {object} Steps
 * @property {string} scope
 * @property {boolean} scopeEndsStep
 * @property {number} count
 * @property {number} warmUp
 * @property {number} outliers
 * @property {number | null} median
 * @property {number} stride Each row is the slowest of this many steps.
 * @property {Step[]} rows
 * @property {StepDifference[]} differences
 */

/**
 * @typedef {{name: string, ranks: number | null, bytes: number | null, calls: number,
 *   total: number, wait: number | null, transfer: number | null, algorithmRate: number | null,
 *   busRate: number | null}} Collective
 * @typedef {{compute: number, total: number, overlap: number, exposed: number, wait: number | null,
 *   waitedFor: number | null, onPath: number | null}} Communication
 * @typedef {object} Job
 * @property {string} verdict
 * @property {number} straggler A process.
 * @property {number} deciding The process that says most about the job.
 * @property {StackFrame | null} site Where the straggler lost its time.
 * @property {number} communicatingTime
 * @property {Collective[]} collectives
 * @property {string[]} notes
 */

/**
 * @typedef {object} Process
 * @property {string} title
 * @property {string} label Such as "rank 3".
 * @property {Track[]} tracks
 * @property {Totals | null} totals Null for the only process, and if there are too many rows.
 * @property {Launches[]} launches
 * @property {boolean} complete
 * @property {boolean} replayed Kernels were replayed for their counters.
 * @property {boolean} lacksEvents Some windows kept only totals.
 * @property {boolean} isExcerpt Only a part of a long profile was read.
 * @property {string[]} notes
 * @property {string} ownCost Empty if it is not known.
 * @property {CriticalPath} path
 * @property {SteadyState | null} steady
 * @property {number} selectedTime
 * @property {{device: string, busy: number}[]} loads
 * @property {Finding[]} advice
 * @property {Steps | null} steps
 * @property {Communication | null} communication
 * @property {string | null} roofline An SVG document.
 * @property {RooflinePoint[]} standings
 * @property {SlotTree[]} slots
 */

/** @typedef {{start: number, end: number}} TimeRange */

export {};
