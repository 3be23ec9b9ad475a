import { defineConfig } from 'eslint/config';
import tseslint from 'typescript-eslint';

export default defineConfig(
  { ignores: ['dist'] },
  { files: ['test/*.js'], extends: [tseslint.configs.recommended] },
  {
    files: ['src/*.ts'],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    // Early returns of void calls keep the loop's steps flat.
    rules: { '@typescript-eslint/no-confusing-void-expression': 'off' },
  },
);
