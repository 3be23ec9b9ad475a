// Generated from /openapi.json. Do not edit: run go test ./relay/internal/api -run Types -update
declare namespace Wire {
  type Role = Member["role"];
  type Audience = Claims["audience"];
  type Status = Delivery["status"];
  type ReceiptState = DeviceState["state"];
  interface Page<T> { items: T[]; next?: string }
  interface AlertTarget {
    after: number;
    error?: string;
    failing: boolean;
    failingSince?: string;
    kind: "webhook" | "email";
    label: string;
    lastSentAt?: string;
  }
  interface Alerting {
    configured: boolean;
    targets: Array<AlertTarget>;
  }
  interface Asker {
    device: string;
    for?: "patient" | "carer";
    label: string;
  }
  interface AuditEvent {
    action: string;
    actor?: string;
    at: string;
    by?: Who;
    invite?: string;
    member?: string;
    patient?: string;
    patientName?: string;
    refused?: string;
    subject?: Who;
    topic?: string;
    version?: number;
  }
  interface Backlog {
    heard?: number;
    heardStage?: number;
    joinedAt: string;
    told: number;
    toldStage?: number;
  }
  interface Call {
    at: string;
    by: string;
    byId?: string;
    byName?: string;
    lapsed?: "words_changed" | "ended" | "other_words" | "device_ended" | "device_moved_on";
    note?: string;
  }
  interface Callback {
    askedAt?: string;
    by?: Array<Asker>;
    handled?: Handled;
    id: string;
    since?: string;
    topics?: Array<string>;
  }
  interface CallbackAnswer {
    id: string;
    note?: string;
  }
  interface CallbackReceipt {
    since: string;
  }
  interface CallbackRequest {
    topic?: string;
  }
  interface ChangeSet {
    dropStages?: Array<string>;
    revisions: Array<string>;
    tell?: Record<string, string>;
  }
  interface Changes {
    cursor?: string;
    from?: string;
    more?: boolean;
    reset?: boolean;
    revisions?: Array<Entry>;
  }
  interface Claims {
    acceptWording?: boolean;
    action: "set" | "withdraw";
    also?: Array<string>;
    audience: "user" | "assistant";
    endsAt?: string;
    iat: number;
    needs?: Array<string>;
    patient: string;
    prev?: string;
    replacedBy?: string;
    resolves?: Array<string>;
    stages?: Array<Stage>;
    staleAfter?: string;
    tell?: "now" | "next" | "asked";
    text?: string;
    title?: string;
    topic: string;
    version: number;
  }
  interface Delivery {
    author: string;
    authorId?: string;
    authorName?: string;
    calls?: Array<Call>;
    changedAt: string;
    diverged?: Array<Divergence>;
    evidence?: "given" | "announced" | "played" | "acknowledged";
    handled?: Handled;
    hash: string;
    overdue: boolean;
    patient: string;
    patientName: string;
    receipts: Array<DeviceState>;
    routine?: boolean;
    stage?: number;
    status: "diverged" | "no_device" | "not_received" | "owed" | "not_told" | "delivered" | "superseded";
    tell?: "now" | "next" | "asked";
    timezone: string;
    title?: string;
    topic: string;
    unconfirmed?: boolean;
    unreadable?: boolean;
    version: number;
  }
  interface DeviceState {
    at?: string;
    call?: boolean;
    copiedAt?: string;
    device: string;
    ended?: boolean;
    evidence?: "given" | "announced" | "played" | "acknowledged";
    for?: "patient" | "carer";
    label: string;
    listener?: string;
    owed: boolean;
    revoked?: boolean;
    stage?: number;
    state: "pending" | "received" | "not_told" | "not_needed" | "given" | "playing" | "played" | "interrupted" | "superseded" | "diverged";
  }
  interface Divergence {
    device: string;
    held: Revision;
    label: string;
  }
  interface Draft {
    acceptWording?: boolean;
    action?: string;
    also?: Array<string>;
    audience?: string;
    confirm?: boolean;
    dropStages?: boolean;
    endsAt?: string;
    expect?: number;
    expectStage?: number;
    keepStages?: boolean;
    replacedBy?: string;
    resolve?: boolean;
    stages?: Array<DraftStage>;
    staleAfter?: string;
    tell?: string;
    text?: string;
    title?: string;
    topic: string;
  }
  interface DraftStage {
    from: string;
    staleAfter?: string;
    text: string;
  }
  interface Entry {
    envelope: string;
    topic: string;
    version: number;
  }
  interface Envelope {
    author: string;
    authorKey: string;
    jws: string;
    set?: string;
    writtenAt: string;
  }
  interface Fault {
    reason: string;
    topic: string;
    version: number;
  }
  interface Finding {
    fix: string;
    level: "block" | "warn";
    line?: number;
    risk: string;
    rule: string;
    stage?: number;
    words: string;
  }
  interface Found {
    inactive: number;
    matches: Array<Match>;
    next?: string;
    searched: number;
    total: number;
    unreadable: Array<Patient>;
  }
  interface Frame {
    cursor?: string;
    disputed?: Array<string>;
    from?: string;
    id?: number;
    instance?: string;
    ledgers?: Array<Ledger>;
    more?: boolean;
    receipts?: Array<Receipt>;
    reset?: boolean;
    revisions?: Array<Entry>;
    rival?: string;
    time?: string;
    type: string;
  }
  interface Handled {
    at: string;
    by: string;
    byId?: string;
    byName?: string;
    note?: string;
  }
  interface HandledRequest {
    hash?: string;
    note?: string;
    text?: string;
  }
  interface Health {
    status: "ok";
  }
  interface HeldWords {
    at?: string;
    call?: boolean;
    for?: "patient" | "carer";
    label?: string;
    listener?: string;
    state?: "active" | "ended" | "withdrawn";
    text?: string;
  }
  interface Invitation {
    expiresAt: string;
    id?: string;
    qr?: string;
    url: string;
  }
  interface InviteCancel {
    id?: string;
    secret?: string;
  }
  interface InviteLook {
    secret: string;
  }
  interface InviteOffer {
    expiresAt: string;
    label: string;
    name?: string;
    role: "admin" | "author" | "device";
  }
  interface InviteRequest {
    expiresIn?: number;
    for?: "patient" | "carer";
    internal?: boolean;
    label: string;
    name?: string;
    own?: boolean;
    patients?: Array<string>;
    qr?: boolean;
    role: "admin" | "author" | "device";
  }
  interface Join {
    features?: Array<string>;
    patient?: string;
    publicKey?: string;
    roles?: Array<string>;
    secret: string;
    token: string;
  }
  interface Ledger {
    backlog?: Backlog;
    listener?: string;
    open?: Array<Telling>;
    seen?: Array<Mark>;
    topic?: string;
    words?: Record<string, string>;
  }
  interface ListenerSpeech {
    device: string;
    kind?: "announcement";
    label: string;
    listener?: string;
    retraction?: string;
    speech?: string;
    spoken?: string;
  }
  interface Mark {
    n: number;
    run: string;
    turn: number;
  }
  interface Match {
    before?: string;
    in: "text" | "stage" | "name" | "before";
    patient: Patient;
    revision: Revision;
    rows: Array<Row>;
  }
  interface Member {
    for?: "patient" | "carer";
    id: string;
    internal?: boolean;
    invitedBy?: string;
    joinedAt: string;
    label: string;
    name?: string;
    owner?: string;
    patients: Array<string>;
    publicKey?: string;
    revokedAt?: string;
    role: "admin" | "author" | "device";
    unreadable?: boolean;
  }
  interface MemberChange {
    action: "grant" | "revoke" | "rename" | "own";
    like?: string;
    member: string;
    name?: string;
    patient?: string;
    token?: string;
  }
  interface OpenInvite {
    createdAt: string;
    expiresAt: string;
    for?: "patient" | "carer";
    id: string;
    internal?: boolean;
    invitedBy: string;
    inviter: Who;
    label: string;
    name?: string;
    own?: boolean;
    patients: Array<string>;
    role: "admin" | "author" | "device";
  }
  interface PageAuditEvent {
    items: Array<AuditEvent>;
    next?: string;
  }
  interface PageCallback {
    items: Array<Callback>;
    next?: string;
  }
  interface PageDelivery {
    items: Array<Delivery>;
    next?: string;
  }
  interface PageMember {
    items: Array<Member>;
    next?: string;
  }
  interface PageOpenInvite {
    items: Array<OpenInvite>;
    next?: string;
  }
  interface PagePatient {
    items: Array<Patient>;
    next?: string;
  }
  interface PagePatientSummary {
    items: Array<PatientSummary>;
    next?: string;
  }
  interface PageProtocol {
    items: Array<Protocol>;
    next?: string;
  }
  interface PageRevision {
    items: Array<Revision>;
    next?: string;
  }
  interface Patient {
    born?: string;
    dischargedAt?: string;
    id: string;
    name: string;
    phone?: string;
    timezone: string;
  }
  interface PatientEdit {
    born?: string;
    name?: string;
    phone?: string;
    timezone?: string;
  }
  interface PatientSummary {
    born?: string;
    devices: number;
    dischargedAt?: string;
    id: string;
    name: string;
    overdue: number;
    phone?: string;
    reviewsDue: number;
    timezone: string;
    unreadable?: boolean;
  }
  interface Plan {
    cursor: string;
    patient: Patient;
    time: string;
    topics: Array<Revision>;
  }
  interface Preview {
    answer: string;
    blocked: boolean;
    claims: Claims;
    current?: Revision;
    diverged?: Array<Divergence>;
    dropStages?: boolean;
    findings: Array<Finding>;
    listeners: Array<ListenerSpeech>;
    patient: Patient;
    replacement?: Revision;
    sameWords: boolean;
    spoken: string;
    stages?: Array<StageSpeech>;
    tellBeside?: "now" | "next" | "asked";
  }
  interface Problem {
    code: string;
    current?: Revision;
    detail: string;
    diverged?: Array<Divergence>;
    faults?: Array<RowFault>;
    field?: string;
    findings?: Array<Finding>;
    owed?: Array<WorklistItem>;
    status: number;
    title: string;
    topic?: string;
    type?: string;
  }
  interface Protocol {
    addedAt?: string;
    addedBy?: string;
    addedByName?: string;
    example?: boolean;
    name: string;
    rows?: Array<Row>;
    title?: string;
    topics: number;
  }
  interface ProtocolDraft {
    acceptWording?: boolean;
    replace?: boolean;
    rows: Array<Row>;
    title?: string;
  }
  interface Published {
    cursor: string;
    hash: string;
    version: number;
    warnings: Array<Finding>;
    writtenAt: string;
  }
  interface PublishedSet {
    cursor: string;
    revisions: Array<PublishedTopic>;
  }
  interface PublishedTopic {
    cursor: string;
    hash: string;
    topic: string;
    version: number;
    warnings: Array<Finding>;
    writtenAt: string;
  }
  interface Receipt {
    at: string;
    ended?: boolean;
    evidence?: string;
    hash: string;
    held?: string;
    last?: boolean;
    ledger?: Ledger;
    listener: string;
    owed?: boolean;
    seq: number;
    stage?: number;
    state: string;
    told?: Array<Told>;
    topic: string;
    version: number;
  }
  interface Replacement {
    text: string;
    title?: string;
    topic: string;
  }
  interface Review {
    devices: Array<Member>;
    lastAdmin?: boolean;
    likelyOwn?: Array<string>;
    member: Member;
    own: Array<Member>;
    spares: Array<OpenInvite>;
    staff: Array<Member>;
  }
  interface Revision {
    action: "set" | "withdraw" | "";
    also?: Array<string>;
    audience: "user" | "assistant" | "";
    author: string;
    authorId: string;
    authorName?: string;
    endsAt?: string;
    envelope: string;
    firstText?: string;
    hash: string;
    overridden?: boolean;
    prev?: string;
    reconfirms?: boolean;
    replacedAt?: string;
    replacedBy?: string;
    set?: string;
    stage?: number;
    stages?: Array<Stage>;
    stale: boolean;
    staleAfter?: string;
    state: "active" | "ended" | "withdrawn" | "";
    text: string;
    title?: string;
    topic: string;
    unreadable?: boolean;
    version: number;
    writtenAt: string;
  }
  interface Row {
    action?: string;
    also?: string;
    audience?: string;
    from?: string;
    line?: number;
    patient?: string;
    replacedBy?: string;
    review?: string;
    tell?: string;
    text?: string;
    title?: string;
    topic?: string;
    until?: string;
    version?: string;
  }
  interface RowFault {
    code?: string;
    column?: string;
    detail: string;
    line?: number;
  }
  interface Search {
    all?: boolean;
    page?: string;
    recalled?: boolean;
    text: string;
  }
  interface Self {
    for?: "patient" | "carer";
    id: string;
    internal?: boolean;
    invitedBy?: string;
    joinedAt: string;
    label: string;
    name?: string;
    owner?: string;
    patients: Array<string>;
    publicKey?: string;
    revokedAt?: string;
    role: "admin" | "author" | "device";
    time: string;
    timezone?: string;
    unreadable?: boolean;
  }
  interface SetChange {
    answer: string;
    blocked: boolean;
    claims: Claims;
    current?: Revision;
    diverged?: Array<Divergence>;
    dropStages?: boolean;
    findings: Array<Finding>;
    lines: Array<number>;
    listeners: Array<ListenerSpeech>;
    patient: Patient;
    replacement?: Revision;
    sameWords: boolean;
    spoken: string;
    stages?: Array<StageSpeech>;
    tellBeside?: "now" | "next" | "asked";
  }
  interface SetDraft {
    acceptWording?: boolean;
    dropStages?: boolean;
    protocol?: boolean;
    rows?: Array<Row>;
    start?: string;
  }
  interface SetPreview {
    changes: Array<SetChange>;
    faults: Array<RowFault>;
    listeners: Array<ListenerSpeech>;
    patient: Patient;
    time: string;
    unchanged: Array<SetSkip>;
  }
  interface SetSkip {
    current?: Revision;
    findings?: Array<Finding>;
    lines: Array<number>;
    reason: "same" | "protocol";
    replacement?: Revision;
    topic: string;
  }
  interface Stage {
    from: string;
    staleAfter?: string;
    text: string;
  }
  interface StageSpeech {
    from: string;
    speech: string;
    spoken: string;
    text: string;
  }
  interface Table {
    faults?: Array<RowFault>;
    leftOut?: Array<string>;
    rows: Array<Row>;
    warnings?: Array<string>;
  }
  interface Telling {
    aside?: boolean;
    at: string;
    call?: boolean;
    corrects?: boolean;
    current?: boolean;
    device?: string;
    edit?: number;
    evidence?: "given" | "announced" | "played" | "acknowledged";
    hash: string;
    n: number;
    playing?: boolean;
    run: string;
    stage?: number;
    state: string;
    version: number;
  }
  interface Told {
    at: string;
    hash: string;
    stage?: number;
    state: string;
    version: number;
  }
  interface Verification {
    faults: Array<Fault>;
    ok: boolean;
    revisions: number;
    topics: number;
  }
  interface Who {
    label?: string;
    name?: string;
    role: "admin" | "author" | "device";
  }
  interface Worklist {
    incomplete?: boolean;
    items: Array<WorklistRow>;
    next?: string;
    time: string;
    total: number;
    unconfirmed?: boolean;
  }
  interface WorklistItem {
    author?: string;
    authorId?: string;
    authorName?: string;
    before?: string;
    callback?: Callback;
    detail?: string;
    dueAt: string;
    endsAt?: string;
    hash?: string;
    held?: Array<HeldWords>;
    reason: "urgent" | "callback" | "unreadable" | "diverged" | "owed" | "not_received" | "not_told" | "no_device";
    replacedBy?: string;
    replacement?: Replacement;
    since: string;
    stage?: number;
    state?: "active" | "ended" | "withdrawn";
    text?: string;
    title?: string;
    topic: string;
    version?: number;
  }
  interface WorklistRow {
    born?: string;
    items: Array<WorklistItem>;
    key: string;
    patient: string;
    patientName: string;
    phone?: string;
    timezone: string;
  }
}
