// The parts of shared/wire that the console reads. Times are RFC 3339 strings.
declare namespace Wire {
  type Role = "admin" | "author" | "device";
  type Audience = "user" | "assistant";
  type Status = "diverged" | "no_device" | "not_received" | "owed" | "not_told" | "delivered" | "superseded";
  type ReceiptState =
    | "pending" | "received" | "not_told" | "not_needed" | "given" | "played" | "interrupted" | "superseded" | "diverged";

  interface Page<T> { items: T[]; next?: string }
  interface Member {
    id: string; role: Role; label: string; patients: string[]; internal?: boolean; joinedAt: string; revokedAt?: string;
  }
  interface Self extends Member { time: string }
  interface Invitation { url: string; expiresAt: string; qr?: string }
  interface Patient { id: string; name: string; timezone: string; born?: string }
  interface PatientSummary extends Patient { devices: number; overdue: number; reviewsDue: number }
  interface AuditEvent {
    at: string; action: string; actor?: string; member?: string; topic?: string; version?: number; refused?: string;
  }

  interface Claims {
    patient: string; topic: string; audience: Audience; version: number; prev?: string; action: "set" | "withdraw";
    text?: string; iat: number; staleAfter?: string; endsAt?: string; acceptWording?: boolean; resolves?: string[];
    title?: string; needs?: string[];
  }
  interface Envelope { jws: string; writtenAt: string; author: string; authorKey: string }
  interface Revision {
    topic: string; title?: string; version: number; hash: string; audience: Audience; action: "set" | "withdraw"; text: string;
    state: "active" | "ended" | "withdrawn"; stale: boolean; staleAfter?: string; endsAt?: string;
    author: string; writtenAt: string; envelope: string; unreadable?: boolean;
  }
  interface Plan { patient: Patient; topics: Revision[]; time: string }
  interface Published { version: number; hash: string }
  interface Fault { topic: string; version: number; reason: string }
  interface Verification { ok: boolean; topics: number; revisions: number; faults: Fault[] }

  interface Draft {
    topic: string; title?: string; action: "set" | "withdraw"; text?: string; confirm?: boolean; audience?: Audience;
    staleAfter?: string; endsAt?: string; expect: number; acceptWording: boolean; resolve: boolean;
  }
  interface Finding { rule: string; level: "block" | "warn"; words: string; risk: string; fix: string }
  interface Divergence { device: string; label: string; held: Revision }
  interface ListenerSpeech { device: string; label: string; listener?: string; retraction?: string }
  interface Preview {
    claims: Claims; current?: Revision; sameWords: boolean; findings: Finding[]; blocked: boolean;
    diverged?: Divergence[]; answer: string; listeners: ListenerSpeech[];
  }

  interface DeviceState { device: string; label: string; listener?: string; state: ReceiptState; owed: boolean; at?: string }
  interface Delivery {
    patient: string; patientName: string; topic: string; version: number; hash: string; author: string; changedAt: string;
    status: Status; overdue: boolean; handled?: { by: string; at: string; note?: string };
    receipts: DeviceState[]; diverged?: Divergence[];
  }

  interface Problem { status: number; code: string; detail: string; field?: string; current?: Revision }
}
