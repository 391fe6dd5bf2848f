export enum Length {
  Short = 5,
}
